// A user's connection to one server: a port that carries one request at a time, and connects again
// whenever it must. It reads the clock as the last byte comes, so that the wait for a process to
// run is no part of the server's time.
#pragma once

#include "sched/runtime.hpp"
#include "tools/load/http/origin_cache.hpp"
#include "tools/load/http/reply.hpp"

namespace joist::load {

// One request and its reply. Only the port may touch it from Connection::send() until `is_done` is
// set, and only the user's process at all other times.
struct Exchange {
    std::string request;
    ReplyOptions reply_options;
    bool asks_to_close = false;
    bool is_idempotent = false;
    Instant deadline;
    Pid waiter = Pid::nobody();

    Reply reply;
    std::string_view error;  // its text outlasts the run
    Instant ended;
    Duration held_back{};  // by the client itself, and so no part of the request's time
    std::uint32_t connections = 0;
    std::uint32_t resent = 0;
    std::size_t bytes_sent = 0;
    std::size_t bytes_received = 0;
    std::atomic<bool> is_done = true;
};

// The handle by which a user reaches the port. One process at a time may use it.
class Connection {
public:
    // If the table of ports is full, every request fails with `out_of_descriptors`.
    Connection(Runtime& runtime, OriginCache& origins, const Endpoint& endpoint);

    const Endpoint& endpoint() const { return endpoint_; }
    // How every URL of the endpoint starts, when it is written in the usual way.
    std::string_view prefix() const { return prefix_; }
    Exchange& exchange() const { return *exchange_; }

    // The waiter gets a signal once the exchange is done.
    void send(Host& host);
    void close(Host& host);

private:
    Endpoint endpoint_;
    std::string prefix_;
    std::shared_ptr<Exchange> exchange_ = std::make_shared<Exchange>();
    Term port_ = Term::nil();
};

// The word in reports for a value of errno, such as `connection_refused`.
std::string_view cause_of(AtomTable& atoms, int error);

}  // namespace joist::load
