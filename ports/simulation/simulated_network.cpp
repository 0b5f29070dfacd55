// Addresses, options and UDP.
#include "ports/simulation/simulated_network.hpp"

#include <cstring>

#include "vm/assert.hpp"
#include "vm/term/print.hpp"

namespace joist {
namespace {

constexpr std::uint16_t first_free_port = 32768;
constexpr int usual_buffer_bytes = 128 << 10;
constexpr std::size_t most_sockets = 60'000;
constexpr std::size_t most_datagram_bytes = 65'507;
constexpr std::size_t most_waiting_datagrams = 256;

Address address_from(const sockaddr* bytes, socklen_t size) {
    Address address;
    std::memcpy(address.data(), bytes, address.size = size);
    return address;
}

void copy_out(const Address& address, sockaddr* bytes, socklen_t* size) {
    if (bytes != nullptr) std::memcpy(bytes, address.data(), *size = address.size);
}

std::uint16_t port_of(const Address& address) {
    return static_cast<std::uint16_t>(address.port().size_value());
}

Address named(Term ip, std::size_t port, int family) {
    return *Address::from_terms(ip, Term::from_size(port), family);
}

bool has_ip(const Address& address, const Address& other) {
    LooseArena arena;
    return std::ranges::equal(address.ip(arena).fields(), other.ip(arena).fields());
}

bool is_any(const Address& address) {
    return has_ip(address, named("any"_atom, 0, address.family()));
}

// How others see one that is bound to every address.
Address as_source(const Address& address) {
    return is_any(address) ? named("loopback"_atom, port_of(address), address.family()) : address;
}

}  // namespace

SimulatedNetwork::Socket* SimulatedNetwork::find(int socket) {
    const auto found = sockets_.find(socket);
    return found != sockets_.end() ? &found->second : nullptr;
}

Duration SimulatedNetwork::delay() {
    const auto most = static_cast<std::uint64_t>(faults_.longest_delay.count());
    return world_.chance.up_to(Duration(most >> 2 * world_.chance.below(4)));
}

void SimulatedNetwork::later(Instant time, std::function<void()> arrival) {
    ++under_way_;
    world_.at(time, [this, arrival = std::move(arrival)] {
        JOIST_CHECK(under_way_ != 0);
        --under_way_;
        arrival();
    });
}

unsigned SimulatedNetwork::readiness_of(const Socket& socket) {
    const bool has_ended = socket.has_input_ended || socket.state == State::broken;
    const bool has_input = !socket.input.empty() || !socket.unaccepted.empty() || socket.error != 0;
    unsigned readiness = 0;
    if (has_ended || has_input) readiness |= Reactor::readable;
    if (has_ended) readiness |= Reactor::hung_up;
    if (socket.state != State::connecting) readiness |= Reactor::writable;
    return readiness;
}

void SimulatedNetwork::tell(const Socket& socket) {
    if (const unsigned readiness = readiness_of(socket); socket.watcher && readiness != 0)
        socket.watcher(readiness);
}

void SimulatedNetwork::watch(int socket, const Reactor& reactor, Watcher watcher) {
    Socket& own = sockets_.at(socket);
    own.reactor = &reactor;
    own.watcher = std::move(watcher);
    tell(own);
}

void SimulatedNetwork::unwatch(int socket, const Reactor& reactor) {
    if (Socket& own = sockets_.at(socket); own.reactor == &reactor) own.watcher = nullptr;
}

int SimulatedNetwork::open(int family, int type) {
    if (sockets_.size() >= most_sockets) return failing_with(EMFILE);
    sockets_.emplace(next_number_, Socket{type, named("any"_atom, 0, family)});
    return next_number_++;
}

int SimulatedNetwork::close(int socket) {
    Socket& own = sockets_.at(socket);
    if (own.type == SOCK_STREAM) close_stream(socket);
    const auto [first, last] = bound_.equal_range(port_of(own.own));
    const auto binding =
        std::find_if(first, last, [socket](auto& pair) { return pair.second == socket; });
    if (binding != last) bound_.erase(binding);
    sockets_.erase(socket);
    return 0;
}

// Gives -1 if there is none.
int SimulatedNetwork::bound_to(int type, const Address& address) const {
    for (auto [at, last] = bound_.equal_range(port_of(address)); at != last; ++at) {
        const Socket& other = sockets_.at(at->second);
        if (other.type == type && other.own.family() == address.family() &&
            (is_any(other.own) || is_any(address) || has_ip(other.own, address)))
            return at->second;
    }
    return -1;
}

bool SimulatedNetwork::is_reachable(const Address& address) {
    LooseArena arena;
    const Term ip = address.ip(arena);
    if (is_any(address) || (ip.arity() == 4 && ip[0] == Term::small(127)) ||
        has_ip(address, named("loopback"_atom, 0, AF_INET6)))
        return true;
    refuse("the outside address " + to_string(ip));
    return false;
}

int SimulatedNetwork::take_port(int socket, Address address) {
    Socket& own = sockets_.at(socket);
    LooseArena arena;
    for (std::size_t tries = 0; port_of(address) == 0; ++tries) {
        if (tries == first_free_port) return failing_with(EADDRNOTAVAIL);
        const auto port =
            static_cast<std::uint16_t>(first_free_port + last_port_++ % first_free_port);
        if (!bound_.contains(port)) address = named(address.ip(arena), port, address.family());
    }
    if (bound_to(own.type, address) != -1) return failing_with(EADDRINUSE);
    own.own = address;
    bound_.emplace(port_of(address), socket);
    return 0;
}

int SimulatedNetwork::bind(int socket, const sockaddr* own, socklen_t size) {
    const Address address = address_from(own, size);
    if (address.family() != sockets_.at(socket).own.family()) return failing_with(EAFNOSUPPORT);
    return is_reachable(address) ? take_port(socket, address) : failing_with(EADDRNOTAVAIL);
}

int SimulatedNetwork::connect(int socket, const sockaddr* peer, socklen_t size) {
    Socket& own = sockets_.at(socket);
    const Address address = address_from(peer, size);
    if (!is_reachable(address)) return failing_with(ENETUNREACH);
    if (address.family() != own.own.family()) return failing_with(EAFNOSUPPORT);
    if (port_of(own.own) == 0 && take_port(socket, as_source(own.own)) != 0) return -1;
    own.own = as_source(own.own);
    own.peer = as_source(address);
    if (own.type == SOCK_DGRAM) return 0;
    own.state = State::connecting;
    later(world_.now + delay(), [this, socket] { meet_listener(socket); });
    return failing_with(EINPROGRESS);
}

ssize_t SimulatedNetwork::send(int socket, std::string_view bytes, const sockaddr* peer,
                               socklen_t size) {
    const Socket& own = sockets_.at(socket);
    if (own.type == SOCK_STREAM) return send_stream(socket, bytes);
    if (peer == nullptr && !own.peer) return failing_with(EDESTADDRREQ);
    return send_datagram(socket, bytes, peer != nullptr ? address_from(peer, size) : *own.peer);
}

ssize_t SimulatedNetwork::send_datagram(int number, std::string_view bytes, const Address& to) {
    const Address from = as_source(sockets_.at(number).own);
    if (!is_reachable(to)) return failing_with(ENETUNREACH);
    if (to.family() != from.family()) return failing_with(EAFNOSUPPORT);
    if (bytes.size() > most_datagram_bytes) return failing_with(EMSGSIZE);
    if (world_.chance.with(faults_.loss)) return static_cast<ssize_t>(bytes.size());
    later(world_.now + delay(), [this, number, from, to, data = std::string(bytes)] {
        Socket* receiver = find(bound_to(SOCK_DGRAM, as_source(to)));
        if (Socket* sender = find(number);
            receiver == nullptr && sender != nullptr && sender->peer) {
            sender->error = ECONNREFUSED;
            tell(*sender);
        }
        if (receiver == nullptr || receiver->input.size() == most_waiting_datagrams ||
            (receiver->peer &&
             (port_of(*receiver->peer) != port_of(from) || !has_ip(*receiver->peer, from))))
            return;
        receiver->input.emplace_back(data, from);
        tell(*receiver);
    });
    return static_cast<ssize_t>(bytes.size());
}

ssize_t SimulatedNetwork::receive(int socket, std::span<char> room, sockaddr* peer,
                                  socklen_t* size) {
    Socket& own = sockets_.at(socket);
    if (own.type == SOCK_STREAM) return receive_stream(own, room);
    if (own.error != 0) return failing_with(std::exchange(own.error, 0));
    if (own.input.empty()) return failing_with(EAGAIN);
    const std::size_t count = own.input.front().first.copy(room.data(), room.size());
    copy_out(own.input.front().second, peer, size);
    own.input.pop_front();
    return static_cast<ssize_t>(count);
}

int SimulatedNetwork::get_name(int socket, bool of_peer, sockaddr* address, socklen_t* size) {
    const Socket& own = sockets_.at(socket);
    if (of_peer && (!own.peer || (own.type == SOCK_STREAM && own.state != State::connected)))
        return failing_with(ENOTCONN);
    copy_out(of_peer ? *own.peer : own.own, address, size);
    return 0;
}

// But for a linger of zero, an option is only remembered.
int SimulatedNetwork::set_option(int socket, int level, int name, const void* value,
                                 socklen_t size) {
    sockets_.at(socket).options[{level, name}].assign(static_cast<const char*>(value), size);
    return 0;
}

int SimulatedNetwork::get_option(int socket, int level, int name, void* value, socklen_t* size) {
    Socket& own = sockets_.at(socket);
    std::memset(value, 0, *size);
    if (level == SOL_SOCKET && name == SO_ERROR) {
        *static_cast<int*>(value) = std::exchange(own.error, 0);
    } else {
        if (level == SOL_SOCKET && (name == SO_RCVBUF || name == SO_SNDBUF))
            *static_cast<int*>(value) = usual_buffer_bytes;
        own.options[{level, name}].copy(static_cast<char*>(value), *size);
    }
    return 0;
}

}  // namespace joist
