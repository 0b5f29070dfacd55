// The streams of a SimulatedNetwork.
#include "ports/simulation/simulated_network.hpp"
#include "vm/assert.hpp"

namespace joist {
namespace {

// What a sender may have under way or unread before it must wait.
constexpr std::size_t window_bytes = std::size_t{256} << 10;
constexpr std::size_t most_piece_bytes = std::size_t{16} << 10;

}  // namespace

int SimulatedNetwork::listen(int socket, int /*backlog*/) {
    sockets_.at(socket).state = State::listening;
    return 0;
}

int SimulatedNetwork::accept(int socket) {
    std::deque<int>& unaccepted = sockets_.at(socket).unaccepted;
    if (unaccepted.empty()) return failing_with(EAGAIN);
    const int accepted = unaccepted.front();
    unaccepted.pop_front();
    return accepted;
}

void SimulatedNetwork::meet_listener(int client) {
    Socket* caller = find(client);
    if (caller == nullptr) return;
    Socket* listener = find(bound_to(SOCK_STREAM, *caller->peer));
    const bool is_heard = listener != nullptr && listener->state == State::listening;
    const int server = is_heard ? open(caller->own.family(), SOCK_STREAM) : -1;
    if (server == -1) return reset(client, ECONNREFUSED);
    Socket& answerer = sockets_.at(server);
    answerer.own = *caller->peer;
    answerer.peer = caller->own;
    answerer.state = State::connected;
    answerer.options = listener->options;
    answerer.other_end = client;
    caller->other_end = server;
    listener->unaccepted.push_back(server);
    tell(*listener);
    pass_on(server, [](Socket& to) { to.state = State::connected; });
}

// What comes to a socket that has been closed is answered with a reset.
void SimulatedNetwork::pass_on(int from, std::function<void(Socket& to)> arrival) {
    Socket& sender = sockets_.at(from);
    sender.last_arrival = std::max(sender.last_arrival, world_.now) + delay() / 2;
    sender.last_arrival = std::min(sender.last_arrival, world_.now + faults_.longest_delay);
    later(sender.last_arrival, [this, from, to = sender.other_end, arrival = std::move(arrival)] {
        Socket* receiver = find(to);
        if (receiver == nullptr)
            return later(world_.now + delay(), [this, from] { reset(from, EPIPE); });
        if (receiver->state == State::broken) return;
        arrival(*receiver);
        tell(*receiver);
    });
}

void SimulatedNetwork::reset(int number, int error) {
    Socket* socket = find(number);
    if (socket == nullptr || socket->state == State::broken) return;
    // The end of its peer's output is still on its way, and must not be overtaken.
    if (error == EPIPE && !socket->has_input_ended)
        return later(world_.now + faults_.longest_delay / 8 + Duration(1),
                     [this, number] { reset(number, EPIPE); });
    socket->state = State::broken;
    socket->error = error;
    tell(*socket);
}

ssize_t SimulatedNetwork::send_stream(int number, std::string_view bytes) {
    Socket& own = sockets_.at(number);
    if (own.state == State::broken || own.has_output_ended)
        return failing_with(own.error != 0 ? std::exchange(own.error, 0) : EPIPE);
    if (own.state != State::connected || own.unread_by_peer == window_bytes)
        return failing_with(EAGAIN);
    bytes = bytes.substr(0, window_bytes - own.unread_by_peer);
    own.unread_by_peer += bytes.size();
    JOIST_CHECK(own.unread_by_peer <= window_bytes);
    for (std::string_view rest = bytes; !rest.empty();) {
        const std::size_t most = std::min(rest.size(), most_piece_bytes);
        const std::string piece(
            rest.substr(0, world_.chance.one_in(3) ? 1 + world_.chance.below(most) : most));
        rest.remove_prefix(piece.size());
        pass_on(number, [this, number, piece](Socket& to) {
            if (!world_.chance.with(faults_.resets))
                return static_cast<void>(to.input.emplace_back(piece, Address()));
            to.state = State::broken;
            to.error = ECONNRESET;
            reset(number, ECONNRESET);
        });
    }
    return static_cast<ssize_t>(bytes.size());
}

ssize_t SimulatedNetwork::receive_stream(Socket& socket, std::span<char> room) {
    std::size_t count = 0;
    while (count < room.size() && !socket.input.empty()) {
        std::string& piece = socket.input.front().first;
        const std::size_t taken = piece.copy(room.data() + count, room.size() - count);
        count += taken;
        if (piece.erase(0, taken).empty()) socket.input.pop_front();
    }
    if (count == 0 && socket.has_input_ended) return 0;
    if (count == 0 && socket.state != State::broken) return failing_with(EAGAIN);
    if (count == 0) return socket.error != 0 ? failing_with(std::exchange(socket.error, 0)) : 0;
    if (Socket* sender = find(socket.other_end)) {
        const bool was_full = sender->unread_by_peer == window_bytes;
        JOIST_CHECK(count <= sender->unread_by_peer);
        sender->unread_by_peer -= count;
        if (was_full) tell(*sender);
    }
    return static_cast<ssize_t>(count);
}

int SimulatedNetwork::shut_down(int socket, int how) {
    Socket& own = sockets_.at(socket);
    if (own.state != State::connected) return failing_with(ENOTCONN);
    if (how != SHUT_RD && !std::exchange(own.has_output_ended, true))
        pass_on(socket, [](Socket& to) { to.has_input_ended = true; });
    if (how == SHUT_WR) return 0;
    own.has_input_ended = true;
    tell(own);
    return 0;
}

// As on Linux, closing with input unread resets the connection.
void SimulatedNetwork::close_stream(int number) {
    Socket& own = sockets_.at(number);
    for (const int unaccepted : std::exchange(own.unaccepted, {})) {
        sockets_.at(unaccepted).input.emplace_back();
        close(unaccepted);
    }
    if (own.other_end == -1 || own.state == State::broken) return;
    linger setting{};
    own.options[{SOL_SOCKET, SO_LINGER}].copy(reinterpret_cast<char*>(&setting), sizeof setting);
    if (own.input.empty() && (setting.l_onoff == 0 || setting.l_linger != 0))
        return pass_on(number, [](Socket& to) { to.has_input_ended = true; });
    pass_on(number, [](Socket& to) {
        to.state = State::broken;
        to.error = ECONNRESET;
    });
}

}  // namespace joist
