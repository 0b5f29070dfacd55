// Connects one socket to an origin, for the scheduler that is running its port.
//
// It starts with the address whose turn it is. If that one refuses, or is slow to answer, the next
// is tried beside it, as in RFC 8305, and the first to connect is used.
#pragma once

#include "ports/system/descriptor.hpp"
#include "tools/load/transport/origin_cache.hpp"

namespace joist::load {

class Dialer {
public:
    // The origin must have addresses, and outlast this.
    Dialer(Origin& origin, Instant now, Instant deadline);

    // Gives 0 once it has connected, EINPROGRESS until then, or the error if no address is left.
    // The port is told when a socket is ready.
    int advance(Reactor& reactor, Term port, Instant now);
    // When to call advance() even if no socket is ready.
    Instant next_try(Instant now) const;

    // These two may be called only after advance() has returned 0.
    Descriptor take_socket() { return std::move(attempts_.back().socket); }
    std::size_t address() const { return attempts_.back().address; }

private:
    struct Attempt {
        Descriptor socket;
        std::size_t address;
    };

    int start_next(Reactor& reactor, Term port);
    int status_of(const Attempt& attempt) const;
    bool is_unix() const { return origin_.addresses.front().storage.ss_family == AF_UNIX; }
    void note_failure(std::size_t address, int error, Instant now);

    Origin& origin_;
    const std::vector<std::size_t> order_;
    const Duration attempt_delay_;
    std::size_t next_ = 0;  // in that order
    Instant next_try_;
    std::vector<Attempt> attempts_;  // oldest first
    int error_ = 0;
};

}  // namespace joist::load
