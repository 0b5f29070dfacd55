// The servers of a run. An origin is what is known of one Endpoint: its addresses, which are looked
// up once, on a thread of their own, and how it treats connections. Any thread may use these.
#pragma once

#include <sys/socket.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "tools/load/transport/network.hpp"
#include "tools/text/quantities.hpp"
#include "vm/host/host.hpp"

namespace joist::load {

// Of IPv4, IPv6 or a Unix socket.
struct SocketAddress {
    const sockaddr* data() const { return reinterpret_cast<const sockaddr*>(&storage); }

    sockaddr_storage storage{};
    socklen_t size = 0;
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

    // Set when the lookup has ended. The next five members do not change after that.
    std::atomic<bool> is_ready = false;
    std::vector<SocketAddress> addresses;  // those of the proxy, if there is one
    const Proxy* proxy = nullptr;
    std::shared_ptr<const TlsContext> tls;
    std::string_view cause;  // of the error, if there are no addresses
    std::string detail;

    // How long the connection that the server last closed had been idle.
    std::atomic<Duration> idle_limit = Duration::zero();
    // It has been seen to leave a connection open after a reply.
    std::atomic<bool> keeps_alive = false;
    // Whether it chose HTTP/1.1 the last time that it was offered HTTP/2 as well.
    std::atomic<bool> prefers_http1 = false;
    // The streams that it last allowed on a connection, which a new one assumes until it is told.
    std::atomic<std::uint32_t> stream_limit = 1;
    Instant sought_at;

private:
    std::mutex mutex_;
    std::map<std::size_t, Instant> dead_until_;  // by address
    std::size_t turn_ = 0;
};

class OriginCache {
public:
    explicit OriginCache(const NetworkSettings& network)
        : settings_(std::make_shared<NetworkSettings>(network)) {}

    const NetworkSettings& settings() const { return *settings_; }

    // Does not wait: the origin may not be ready yet.
    std::shared_ptr<Origin> find(const Endpoint& endpoint, Instant now);
    // Does the lookup on the calling thread. It takes no lock, and so is only for before the run.
    std::shared_ptr<Origin> await(const Endpoint& endpoint);
    // Those of the origins that have been looked up.
    std::vector<const Proxy*> proxies_in_use();

private:
    const std::shared_ptr<const NetworkSettings> settings_;  // a lookup may outlast the cache
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<Origin>> known_;
};

}  // namespace joist::load
