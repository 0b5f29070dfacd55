// The servers of a run, each looked up once, on a thread of its own. Any thread may use these.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "ports/system/sockets.hpp"
#include "ports/system/tls_context.hpp"
#include "tools/load/http/url.hpp"
#include "tools/text/quantities.hpp"

namespace joist::load {

struct Trust {
    bool verifies = true;
    std::string authorities;  // a file, or empty for the system's

    // The context for TlsSession. Throws std::runtime_error.
    std::shared_ptr<const TlsContext> make_context() const;
};

class Origin {
public:
    // The addresses to try for a new connection, by index. Those that are alive take turns to be
    // first, and those that are passed over come last.
    std::vector<std::size_t> next_order(Instant now);
    // The address is dead. It is tried again after a while, by one connection at a time.
    void pass_over(std::size_t address, Instant now);
    void note_alive(std::size_t address);

    // Whether the server may be about to close a connection that has been idle for that long.
    bool is_near_idle_limit(Duration idle) const;

    // The next four do not change once this is set.
    std::atomic<bool> is_ready = false;
    std::vector<Address> addresses;
    std::shared_ptr<const TlsContext> tls;
    std::string_view cause;  // of the error, if there are no addresses
    std::string detail;

    // How long the connection that the server last closed had been idle.
    std::atomic<Duration> idle_limit = Duration::zero();
    // It has been seen to leave a connection open after a reply.
    std::atomic<bool> keeps_alive = false;
    Instant sought_at;

private:
    std::mutex mutex_;
    std::map<std::size_t, Instant> dead_until_;  // by address
    std::size_t turn_ = 0;
};

class Origins {
public:
    explicit Origins(Trust trust) : trust_(std::move(trust)) {}

    std::shared_ptr<Origin> find(const Endpoint& site, Instant now);
    // Only before the run: looks it up on this thread.
    std::shared_ptr<Origin> await(const Endpoint& site);

private:
    const Trust trust_;
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<Origin>> known_;
};

}  // namespace joist::load
