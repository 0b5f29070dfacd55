#include "tools/load/http/origins.hpp"

#include <netdb.h>

#include <thread>

#include "ports/system/resolver.hpp"
#include "tools/load/metrics/metrics.hpp"
#include "vm/term/print.hpp"

namespace joist::load {
namespace {

// Past this they are all forgotten, and looked up again when a new connection needs them.
constexpr std::size_t most_origins = 4096;
constexpr std::chrono::seconds time_before_retrying{1};
constexpr std::chrono::seconds time_passed_over{10};

void look_up(const Endpoint& site, const Trust& trust, Origin& origin) {
    try {
        if (site.is_secure) origin.tls = trust.make_context();
    } catch (const std::runtime_error& error) {
        origin.cause = "tls_unavailable";
        origin.detail = error.what();
        return;
    }
    Resolved resolved = resolve(site.host, AF_UNSPEC, site.port);
    if (resolved.status != 0) {
        origin.cause = errno == EMFILE || errno == ENFILE ? out_of_descriptors : "unknown_host";
        origin.detail = gai_strerror(resolved.status);
    }
    origin.addresses = std::move(resolved.addresses);
}

}  // namespace

std::vector<std::size_t> Origin::next_order(Instant now) {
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
        found->second = now + time_passed_over;
    order.insert(order.end(), dead.begin(), dead.end());
    return order;
}

void Origin::pass_over(std::size_t address, Instant now) {
    const std::lock_guard lock(mutex_);
    dead_until_[address] = now + time_passed_over;
}

void Origin::note_alive(std::size_t address) {
    const std::lock_guard lock(mutex_);
    dead_until_.erase(address);
}

// A close that comes at once tells of no limit on idling. The margin is for the server's timer, and
// for the time that its FIN and our request take to travel.
bool Origin::is_near_idle_limit(Duration idle) const {
    constexpr Duration least_margin = std::chrono::milliseconds(20);
    const Duration limit = idle_limit.load(std::memory_order_relaxed);
    return limit > 2 * least_margin &&
           std::chrono::abs(idle - limit) < std::max(limit / 10, least_margin);
}

std::shared_ptr<const TlsContext> Trust::make_context() const {
    LooseArena arena;
    const TlsContext::Made made = TlsContext::make(
        arena, {.verifies = verifies, .is_lenient = true, .authorities = authorities});
    if (made.context == nullptr)
        throw std::runtime_error("cannot set up TLS: " + to_string(made.problem[1]));
    return made.context;
}

std::shared_ptr<Origin> Origins::find(const Endpoint& site, Instant now) {
    const std::lock_guard lock(mutex_);
    if (known_.size() == most_origins) known_.clear();
    std::shared_ptr<Origin>& origin = known_[site.url()];
    if (origin != nullptr && (!origin->is_ready || !origin->addresses.empty() ||
                              now - origin->sought_at < time_before_retrying))
        return origin;
    origin = std::make_shared<Origin>();
    origin->sought_at = now;
    // Nothing can interrupt a lookup, so nothing waits for the thread.
    try {
        std::thread([site, trust = trust_, origin] {
            look_up(site, trust, *origin);
            origin->is_ready = true;
        }).detach();
    } catch (const std::system_error&) {
        origin->cause = out_of_memory;
        origin->is_ready = true;
    }
    return origin;
}

std::shared_ptr<Origin> Origins::await(const Endpoint& site) {
    std::shared_ptr<Origin>& origin = known_[site.url()];
    if (origin != nullptr) return origin;
    origin = std::make_shared<Origin>();
    look_up(site, trust_, *origin);
    origin->is_ready = true;
    return origin;
}

}  // namespace joist::load
