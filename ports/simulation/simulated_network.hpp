// TCP and UDP between the loopback addresses of one simulated VM. What is sent arrives after a
// delay that the seed decides; a stream may arrive in other pieces than it was sent in, and a
// datagram out of order or not at all. It belongs to the simulation's thread.
#pragma once

#include <deque>

#include "ports/simulation/world.hpp"
#include "ports/system/sockets.hpp"

namespace joist {

struct NetworkFaults {
    Duration longest_delay = std::chrono::milliseconds(1);
    double loss = 0.05;  // of each datagram
    double resets = 0;   // at each piece of a stream
};

class SimulatedNetwork final : public Network {
public:
    using Watcher = std::function<void(unsigned readiness)>;

    SimulatedNetwork(World& world, NetworkFaults faults) : world_(world), faults_(faults) {}

    // Told of an address that is not on this machine.
    std::function<void(std::string_view what)> refuse;
    bool has_traffic() const { return under_way_ != 0; }
    // In place of any before; it is told at once of what the socket is ready for.
    void watch(int socket, const Reactor& reactor, Watcher watcher);
    void unwatch(int socket, const Reactor& reactor);

    int open(int family, int type) override;
    int close(int socket) override;
    int bind(int socket, const sockaddr* own, socklen_t size) override;
    int listen(int socket, int backlog) override;
    int accept(int socket) override;
    int connect(int socket, const sockaddr* peer, socklen_t size) override;
    ssize_t send(int socket, std::string_view bytes, const sockaddr* peer, socklen_t size) override;
    ssize_t receive(int socket, std::span<char> room, sockaddr* peer, socklen_t* size) override;
    // What has been sent arrives even if its socket is closed.
    ssize_t bytes_in_flight(int /*socket*/) override { return 0; }
    int shut_down(int socket, int how) override;
    int get_name(int socket, bool of_peer, sockaddr* address, socklen_t* size) override;
    int set_option(int socket, int level, int name, const void* value, socklen_t size) override;
    int get_option(int socket, int level, int name, void* value, socklen_t* size) override;

private:
    enum class State : std::uint8_t { fresh, listening, connecting, connected, broken };

    struct Socket {
        int type;
        Address own;
        std::optional<Address> peer{};
        State state = State::fresh;
        int other_end = -1;
        int error = 0;  // until it is asked for
        bool has_input_ended = false;
        bool has_output_ended = false;
        std::size_t unread_by_peer = 0;
        Instant last_arrival{};  // of what it has sent, since a stream keeps its order
        // Pieces of a stream, or datagrams with their senders.
        std::deque<std::pair<std::string, Address>> input{};
        std::deque<int> unaccepted{};
        std::map<std::pair<int, int>, std::string> options{};
        const Reactor* reactor = nullptr;
        Watcher watcher{};
    };

    Socket* find(int socket);
    int bound_to(int type, const Address& address) const;
    int take_port(int socket, Address address);
    bool is_reachable(const Address& address);
    static void tell(const Socket& socket);
    static unsigned readiness_of(const Socket& socket);
    Duration delay();
    void later(Instant time, std::function<void()> arrival);

    // simulated_tcp.cpp
    void meet_listener(int client);
    ssize_t send_stream(int number, std::string_view bytes);
    ssize_t receive_stream(Socket& socket, std::span<char> room);
    void pass_on(int from, std::function<void(Socket& to)> arrival);
    void close_stream(int number);
    void reset(int number, int error);

    ssize_t send_datagram(int number, std::string_view bytes, const Address& to);

    World& world_;
    const NetworkFaults faults_;
    std::map<int, Socket> sockets_;  // no number is used twice
    std::multimap<std::uint16_t, int> bound_;
    int next_number_ = 0;
    std::uint16_t last_port_ = 0;
    std::size_t under_way_ = 0;
};

inline int failing_with(int error) {
    errno = error;
    return -1;
}

}  // namespace joist
