// A user's way to one server: a port that carries requests, and connects again whenever it must. It
// usually has one socket. Requests that are sent together share that socket in HTTP/2, and have
// one each, up to a limit, in HTTP/1.1. The port reads the clock as the last byte comes, so that
// the wait for a process to run is no part of the server's time.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sched/runtime.hpp"
#include "tools/load/client/exchange.hpp"
#include "vm/spin_lock.hpp"

namespace joist::load {

class Carrier;

// What a user and the port share. The lock guards all that comes after it.
//
// A port that has one idle socket lends its carrier as it ends a run, so that the user can write
// the next request itself and spare the port a run. The user holds the lock for as long as it uses
// the carrier, and the port takes the carrier back before it does anything else.
struct ConnectionState {
    Endpoint endpoint;
    std::string prefix;
    SpinLock lock;
    std::vector<SharedExchange> requests;  // that the port has yet to collect
    Carrier* lent = nullptr;
    Instant alarm;  // by when a port that has lent its carrier will run, to check deadlines
};

// The handle by which a user reaches the port. One process at a time may use it and its copies.
class Connection {
public:
    // It leads nowhere, and is only for assigning to.
    Connection() = default;
    // If the table of ports is full, every request fails with `out_of_descriptors`.
    Connection(Runtime& runtime, OriginCache& origins, const Endpoint& endpoint);

    bool operator==(const Connection& other) const { return shared_ == other.shared_; }

    const Endpoint& endpoint() const { return shared_->endpoint; }
    // How every URL of the endpoint starts, when it is written in the usual way.
    std::string_view prefix() const { return shared_->prefix; }

    // The waiter gets a signal once the exchange is done, even if that is at once.
    void send(Host& host, const SharedExchange& exchange) const;
    // Any request that is under way fails. Nothing may be sent afterwards.
    void close(Host& host) const;

private:
    std::shared_ptr<ConnectionState> shared_;
    Term port_ = Term::nil();
};

}  // namespace joist::load
