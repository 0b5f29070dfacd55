#include "tools/load/http/origins.hpp"

#include <netdb.h>

#include <thread>

#include "ports/system/resolver.hpp"
#include "ports/system/tls.hpp"
#include "tools/load/figures/figures.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/print.hpp"

namespace joist::load {
namespace {

// Past this they are all forgotten, and looked up again when a new connection needs them.
constexpr std::size_t most_origins = 4096;
constexpr std::chrono::seconds time_before_retrying{1};

void look_up(const Site& site, const Trust& trust, Origin& origin) {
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

Term Trust::make_context() const {
    LooseArena arena;
    const Term options = arena.list(
        {arena.tuple({"verify"_atom, verifies ? "verify_peer"_atom : "verify_none"_atom}),
         arena.tuple({"cacertfile"_atom, bits::from_bytes(arena, authorities)})});
    const Term outcome = make_tls_context(arena, "client"_atom, options);
    if (outcome[0] != "ok"_atom)
        throw std::runtime_error("cannot set up TLS: " + to_string(outcome[1][1]));
    return outcome[1];
}

std::shared_ptr<Origin> Origins::find(const Site& site, Instant now) {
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

std::shared_ptr<Origin> Origins::await(const Site& site) {
    std::shared_ptr<Origin>& origin = known_[site.url()];
    if (origin != nullptr) return origin;
    origin = std::make_shared<Origin>();
    look_up(site, trust_, *origin);
    origin->is_ready = true;
    return origin;
}

}  // namespace joist::load
