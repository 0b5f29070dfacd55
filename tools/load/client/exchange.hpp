// One request and its reply, as they pass between a user's process and a port. Only the port may
// touch an exchange from Connection::send() until `is_done` is set, and only the user's process at
// all other times.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "tools/load/http/reply.hpp"
#include "tools/load/transport/transport.hpp"

namespace joist::load {

// What became of a request. Connection::send() starts it afresh.
struct ExchangeRecord {
    std::string_view error;  // its text outlasts the run
    Instant ended;
    // By the client itself, and so no part of the request's time.
    Duration held_back{};
    // Behind the user's other requests. It is part of the latency, but not of the service time.
    Duration queued{};
    PhaseClock clock;
    Traffic traffic;  // of the whole port, since the last of its requests ended
    std::uint32_t resent = 0;
    Protocol protocol = Protocol::none;
    bool is_upload_stopped = false;  // by a server that had answered with a success

    // The port's own notes.
    bool needs_new_connection = false;
    bool was_lost = false;     // with a connection, and sent again
    bool was_refused = false;  // as a stream, and sent again
    Instant queued_since = Instant::max();
};

struct Exchange : ExchangeRecord {
    std::string request;  // in HTTP/1.1, from which a request in HTTP/2 is made
    ReplyOptions reply_options;
    bool asks_to_close = false;
    bool is_idempotent = false;
    Instant deadline;
    Pid waiter = Pid::nobody();

    Reply reply;
    std::atomic<bool> is_done = true;
};

// The port shares it, since the user may be killed while the request is under way.
using SharedExchange = std::shared_ptr<Exchange>;

}  // namespace joist::load
