// The servers of a run. An origin is what is known of one Endpoint: its addresses, which are looked
// up once, on a thread of their own, and how it treats connections. Any thread may use these.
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

struct TlsTrust {
    bool verifies = true;
    std::string ca_file;  // a file, or empty for the system's

    // The context for TlsSession. Throws std::runtime_error.
    std::shared_ptr<const TlsContext> make_context() const;
};

class Origin {
public:
    // The addresses to try for a new connection, by index. Those that are alive take turns to be
    // first, and those that are marked as dead come last.
    std::vector<std::size_t> next_order(Instant now);
    // A dead address is tried again after a while, by one connection at a time.
    void mark_dead(std::size_t address, Instant now);
    void mark_alive(std::size_t address);

    // Whether the server may be about to close a connection that has been idle for that long.
    bool is_near_idle_limit(Duration idle) const;

    // Set when the lookup has ended. The next four members do not change after that.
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

class OriginCache {
public:
    explicit OriginCache(TlsTrust trust) : trust_(std::move(trust)) {}

    // Does not wait: the origin may not be ready yet.
    std::shared_ptr<Origin> find(const Endpoint& endpoint, Instant now);
    // Does the lookup on the calling thread. It takes no lock, and so is only for before the run.
    std::shared_ptr<Origin> await(const Endpoint& endpoint);

private:
    const TlsTrust trust_;
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<Origin>> known_;
};

}  // namespace joist::load
