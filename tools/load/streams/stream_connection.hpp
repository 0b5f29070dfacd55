// What a user's process shares with the port that carries its streams to one server. A WebSocket or
// a stream of events has a connection to itself, and a user's gRPC calls to a server share one.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "tools/load/streams/message_stream.hpp"
#include "tools/load/transport/transport.hpp"

namespace joist::load {

struct StreamConnection {
    // The port's event for a change that the process has made, beside the reactor's events.
    static constexpr unsigned has_news = 1 << 8;

    // For the process. False if there is no port any more, or there never was room for one.
    bool tell_port(Host& host) const {
        return port.is_port() && host.deliver(Pid(port), host.make_signal(SignalKind::port_event,
                                                                          Term::small(has_news)));
    }

    // The process sets these two as it makes the port.
    Endpoint endpoint;
    Term port = Term::nil();

    std::mutex mutex;  // guards the rest, and the streams
    // The process adds to these, and the port takes away those that it is done with.
    std::vector<std::shared_ptr<MessageStream>> streams;
    Pid waiter = Pid::nobody();  // until the port has woken it
    Traffic traffic;             // since the process last took it
    std::uint64_t resent = 0;
    bool is_released = false;  // no more streams will come
};

}  // namespace joist::load
