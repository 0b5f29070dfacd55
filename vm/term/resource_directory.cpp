#include "vm/term/resource_directory.hpp"

#include "vm/term/resource.hpp"

namespace joist {
namespace {

bool retain_if_alive(SharedBytes& home) {
    std::size_t holders = home.holders.load(std::memory_order_relaxed);
    while (holders != 0) {
        if (home.holders.compare_exchange_weak(holders, holders + 1, std::memory_order_relaxed))
            return true;
    }
    return false;
}

}  // namespace

void ResourceDirectory::list(Term term) {
    Resource* resource = Resource::any_in(term);
    if (resource == nullptr) return;
    const std::lock_guard lock(mutex_);
    if (!homes_.try_emplace(reference_id(term), resource->home_).second) return;
    resource->directory_ = shared_from_this();
    is_empty_ = false;
}

Term ResourceDirectory::restore(Arena& arena, Term term) {
    if (!term.is_reference() || is_empty_) return term;
    // With this room in hand, the count that is taken below cannot be lost to an exception.
    arena.give_back(arena.allocate(SharedHandle::words));
    std::unique_lock lock(mutex_);
    const auto found = homes_.find(reference_id(term));
    if (found == homes_.end() || !retain_if_alive(*found->second)) return term;
    SharedBytes* home = found->second;
    lock.unlock();
    return make_reference(arena, reference_id(term), arena.hold(home));
}

void ResourceDirectory::forget(ReferenceId id) {
    const std::lock_guard lock(mutex_);
    homes_.erase(id);
    is_empty_ = homes_.empty();
}

}  // namespace joist
