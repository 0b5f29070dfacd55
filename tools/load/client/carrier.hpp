// A carrier speaks one version of HTTP on one open transport, and is done with when that has
// closed. It belongs to a port, and only the scheduler that is running that port may use it, unless
// the port has lent it: see ConnectionState.
#pragma once

#include <chrono>
#include <memory>

#include "tools/load/client/exchange.hpp"

namespace joist::load {

// A request of this size may still be in the kernel's buffer when an early reply has come. No event
// tells when the server has taken it all, so that is polled for.
constexpr std::size_t least_upload_bytes = std::size_t{64} << 10;
constexpr std::chrono::milliseconds upload_poll_interval{1};

// What a carrier may ask of its port.
class Dispatcher {
public:
    virtual const Endpoint& endpoint() const = 0;
    virtual AtomTable& atoms() const = 0;
    // These two have advance() called again: by that time, or after other tasks have had a turn.
    virtual void wake_by(Instant time) = 0;
    virtual void yield() = 0;

    // A carrier gives up an exchange in one of these ways. `cause` is empty if there is a reply.
    virtual void finish(SharedExchange exchange, std::string_view cause, Instant now) = 0;
    virtual void hand_back(SharedExchange exchange) = 0;

protected:
    ~Dispatcher() = default;
};

class Carrier {
public:
    // The arguments must outlast the carrier.
    static std::unique_ptr<Carrier> for_http1(Dispatcher& port, Transport& transport);
    static std::unique_ptr<Carrier> for_http2(Dispatcher& port, Transport& transport);
    virtual ~Carrier() = default;

    // False if it will close once its present requests have ended.
    virtual bool is_lasting() const = 0;
    virtual bool has_room_for(const Exchange& exchange) const = 0;
    virtual void take(SharedExchange exchange, Instant now) = 0;

    // Whether it is idle, and could take a request that is idempotent without the port's help.
    virtual bool can_be_lent() const { return false; }
    // Takes such a request, and writes it. False if the port must run to go on with that.
    virtual bool take_while_lent(const SharedExchange& /*exchange*/) { return false; }

    // Writes and reads what it can.
    virtual void advance() = 0;
    // Ends the requests whose deadline has passed, and asks to be woken for the others.
    virtual void expire(Instant now) = 0;
    // Ends every request with that cause, and closes the transport.
    virtual void close(std::string_view cause) = 0;
};

}  // namespace joist::load
