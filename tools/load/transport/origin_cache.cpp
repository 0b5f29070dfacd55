#include "tools/load/transport/origin_cache.hpp"

#include <netdb.h>
#include <sys/un.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "ports/system/resolver.hpp"
#include "tools/load/metrics/error_causes.hpp"
#include "vm/assert.hpp"

namespace joist::load {
namespace {

// Past this they are all forgotten, and looked up again when a new connection needs them.
constexpr std::size_t most_origins = 4096;
constexpr std::chrono::seconds time_before_retrying{1};
constexpr std::chrono::seconds time_counted_dead{10};

SocketAddress socket_address(const void* bytes, std::size_t size) {
    JOIST_ASSERT(size <= sizeof(sockaddr_storage));
    SocketAddress address{.size = static_cast<socklen_t>(size)};
    std::memcpy(&address.storage, bytes, size);
    return address;
}

SocketAddress unix_address(const std::string& path) {
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    JOIST_ASSERT(path.size() < sizeof address.sun_path);
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    return socket_address(&address, sizeof address);
}

void add_addresses(const std::string& host, std::uint16_t port, Origin& origin) {
    const Resolved resolved = resolve(host, AF_UNSPEC, port);
    if (resolved.status != 0) {
        origin.cause = errno == EMFILE || errno == ENFILE ? out_of_descriptors : "unknown_host";
        origin.detail = gai_strerror(resolved.status);
    }
    for (const Address& address : resolved.addresses)
        origin.addresses.push_back(socket_address(address.data(), address.size));
}

void look_up_host(const Endpoint& endpoint, const NetworkSettings& settings, Origin& origin) {
    const FixedHost* fixed = settings.fixed_host_for(endpoint);
    if (fixed == nullptr) return add_addresses(endpoint.host, endpoint.port, origin);
    for (const std::string& address : fixed->addresses)
        add_addresses(address, endpoint.port, origin);
}

void look_up_proxy(const Proxy& proxy, const NetworkSettings& settings, Origin& origin) {
    if (proxy.problem.empty()) look_up_host(proxy.endpoint, settings, origin);
    if (!origin.addresses.empty()) return;
    if (origin.cause != out_of_descriptors) origin.cause = proxy_unreachable;
    origin.detail = "the proxy in " + proxy.source + ": " + proxy.problem + origin.detail;
}

void look_up(const Endpoint& endpoint, const NetworkSettings& settings, Origin& origin) {
    try {
        if (endpoint.is_secure) origin.tls = settings.trust.make_context();
    } catch (const std::runtime_error& error) {
        origin.cause = "tls_unavailable";
        origin.detail = error.what();
        return;
    }
    origin.proxy = settings.proxy_for(endpoint);
    if (origin.proxy != nullptr) return look_up_proxy(*origin.proxy, settings, origin);
    if (settings.unix_socket.empty()) return look_up_host(endpoint, settings, origin);
    origin.addresses.push_back(unix_address(settings.unix_socket));
}

}  // namespace

std::vector<std::size_t> Origin::next_order(Instant now) {
    JOIST_ASSERT(is_ready && !addresses.empty());
    if (addresses.size() == 1) return {0};
    std::vector<std::size_t> order;
    std::vector<std::size_t> dead;
    const std::lock_guard lock(mutex_);
    for (std::size_t address = 0; address < addresses.size(); ++address) {
        const auto found = dead_until_.find(address);
        (found != dead_until_.end() && now < found->second ? dead : order).push_back(address);
    }
    if (order.empty()) order.swap(dead);
    std::ranges::rotate(order, order.begin() + static_cast<std::ptrdiff_t>(turn_++ % order.size()));
    if (const auto found = dead_until_.find(order.front()); found != dead_until_.end())
        found->second = now + time_counted_dead;
    order.insert(order.end(), dead.begin(), dead.end());
    return order;
}

void Origin::mark_dead(std::size_t address, Instant now) {
    const std::lock_guard lock(mutex_);
    dead_until_[address] = now + time_counted_dead;
}

void Origin::mark_alive(std::size_t address) {
    const std::lock_guard lock(mutex_);
    dead_until_.erase(address);
}

// A server that closes at once is not applying an idle timeout, so a tiny limit is ignored. The
// margin is for the server's timer, and for the time that its FIN and our request take to travel.
bool Origin::is_near_idle_limit(Duration idle) const {
    constexpr Duration least_margin = std::chrono::milliseconds(20);
    const Duration limit = idle_limit.load(std::memory_order_relaxed);
    return limit > 2 * least_margin &&
           std::chrono::abs(idle - limit) < std::max(limit / 10, least_margin);
}

std::shared_ptr<Origin> OriginCache::find(const Endpoint& endpoint, Instant now) {
    const std::lock_guard lock(mutex_);
    if (known_.size() == most_origins) known_.clear();
    std::shared_ptr<Origin>& origin = known_[endpoint.url()];
    if (origin != nullptr && (!origin->is_ready || !origin->addresses.empty() ||
                              now - origin->sought_at < time_before_retrying))
        return origin;
    origin = std::make_shared<Origin>();
    origin->sought_at = now;
    // Nothing can interrupt a lookup, so nothing waits for the thread.
    try {
        std::thread([endpoint, network = settings_, origin] {
            look_up(endpoint, *network, *origin);
            origin->is_ready = true;
        }).detach();
    } catch (const std::system_error&) {
        origin->cause = out_of_memory;
        origin->is_ready = true;
    }
    return origin;
}

std::vector<const Proxy*> OriginCache::proxies_in_use() {
    std::vector<const Proxy*> proxies;
    const std::lock_guard lock(mutex_);
    for (const auto& [url, origin] : known_) {
        if (origin->is_ready && origin->proxy != nullptr &&
            std::ranges::find(proxies, origin->proxy) == proxies.end())
            proxies.push_back(origin->proxy);
    }
    return proxies;
}

std::shared_ptr<Origin> OriginCache::await(const Endpoint& endpoint) {
    std::shared_ptr<Origin>& origin = known_[endpoint.url()];
    if (origin != nullptr) return origin;
    origin = std::make_shared<Origin>();
    look_up(endpoint, *settings_, *origin);
    origin->is_ready = true;
    return origin;
}

}  // namespace joist::load
