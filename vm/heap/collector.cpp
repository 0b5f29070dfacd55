// The generational collector: when to copy what where. The copying itself is in evacuator.hpp, and
// in compactor.hpp for when memory is short.
#include <algorithm>
#include <limits>

#include "vm/heap/active_heap.hpp"

#include "vm/assert.hpp"

namespace joist {
namespace {

// 256 KiB, which fits a core's second-level cache. A nursery grows past it, to at most 8 MiB, only
// while much of it survives.
constexpr std::uint8_t cached_nursery_log = 15;
constexpr std::uint8_t largest_nursery_log = 20;

// Below this, an old generation is copied a second time rather than left in too large a block.
// Above it, the unused part is pages that were never touched.
constexpr std::size_t fitted_old_words = std::size_t{1} << 13;

constexpr std::size_t least_shared_allowance_bytes = std::size_t{1} << 20;

std::int32_t kibibytes(std::size_t bytes) {
    constexpr std::size_t most = std::numeric_limits<std::int32_t>::max();
    return static_cast<std::int32_t>(std::min((bytes + 1023) / 1024, most));
}

}  // namespace

std::span<const Term> ActiveHeap::old_range() const {
    OldSpace* old = heap_->old;
    return old == nullptr ? std::span<const Term>() : std::span(old->data(), old->capacity);
}

std::size_t ActiveHeap::collect(Generations generations, std::size_t root_words,
                                std::size_t old_root_words) {
    JOIST_ASSERT(heap_->young == nullptr && top_ <= limit_);
    // The least nursery is large enough for a process that takes several slices to fill it.
    const bool was_full =
        wanted_ && !(was_parked_ && heap_->nursery_log == Heap::first_nursery_log &&
                     root_words < heap_->nursery_words());
    // All of the young generation might survive. Where that would not fit the old one but is
    // unlikely, finding out is cheaper than a major collection.
    bool is_short_of_memory = lacks_room_to_copy(young_words());
    if (!is_short_of_memory && young_words() > old_room() && young_words() > heap_->old_words() / 4)
        compact_young();
    const std::size_t survivors_at_most = young_words();
    const bool major = generations == Generations::all || survivors_at_most > old_room();
    is_short_of_memory =
        is_short_of_memory || (major && lacks_room_to_copy(words_to_collect(generations)));
    const std::size_t copied = is_short_of_memory ? compact_all(old_root_words)
                               : major            ? collect_all(old_root_words)
                                                  : promote();
    clear_young();
    if (was_full) resize_nursery(std::min(copied, survivors_at_most), root_words);
    return copied;
}

// Leaves the young generation as one fragment that holds only survivors.
void ActiveHeap::compact_young() {
    const std::size_t words = young_words();
    YoungSpace from = std::exchange(young_, {});
    // Rounded so that a process that waits often finds the same few blocks each time.
    Term* to = add_fragment(std::max<std::size_t>(words, 254));
    Evacuator evacuator(to, old_range());
    mutator_.trace_roots(evacuator, Generations::young);
    top_ = limit_ = evacuator.finish();
    young_.words = static_cast<std::size_t>(top_ - to);
    JOIST_ASSERT(young_.words <= words);
    Evacuator::sweep(std::exchange(handles_, nullptr), handles_);
    from.free_fragments(*blocks_);
}

std::size_t ActiveHeap::promote() {
    if (young_words() == 0) return 0;
    JOIST_ASSERT(young_words() <= old_room());
    OldSpace& old = *heap_->old;
    Term* to = old.data() + old.used;
    Evacuator evacuator(to, old_range());
    mutator_.trace_roots(evacuator, Generations::young);
    const auto copied = static_cast<std::uint32_t>(evacuator.finish() - to);
    old.fill_to(*blocks_, old.used + copied);
    old.shared_allowance -= kibibytes(Evacuator::sweep(handles_, old.handles));
    return copied;
}

// Afterwards the old generation may grow by as much as this had to copy and trace before the next
// major collection, which makes the cost of all of them linear in what is promoted.
std::size_t ActiveHeap::collect_all(std::size_t root_words) {
    move_all_to(OldSpace::create(*blocks_, 2 * (heap_->old_words() + young_words()) + root_words));
    const std::size_t live = heap_->old->used;
    const std::size_t wanted = 2 * live + root_words;
    if (live == 0) {
        std::exchange(heap_->old, nullptr)->free(*blocks_);
    } else if (live < fitted_old_words && heap_->old->capacity > 2 * wanted) {
        move_all_to(OldSpace::create(*blocks_, wanted));
    } else if (live >= fitted_old_words) {
        limit_old_growth(root_words);
    }
    return live;
}

void ActiveHeap::limit_old_growth(std::size_t root_words) {
    OldSpace& old = *heap_->old;
    const std::size_t wanted = std::size_t{2} * old.used + root_words + heap_->nursery_words();
    old.limit = static_cast<std::uint32_t>(std::min<std::size_t>(old.capacity, wanted));
}

// As collect_all(), but the memory of the old heap goes as that of the new one comes.
std::size_t ActiveHeap::compact_all(std::size_t root_words) {
    const auto compactor = std::make_unique<Compactor>();
    mutator_.trace_roots(*compactor);
    const std::size_t live = compactor->finish_marking();
    // The blocks of messages that a receive has passed over stay, so their copies are all extra.
    std::size_t passed_words = young_words();
    for (const Fragment* at = young_.fragments; at != nullptr; at = at->next)
        passed_words -= std::min<std::size_t>(passed_words, at->block_words);
    if (passed_words * sizeof(Term) >= large_request_bytes)
        mutator_.request_memory(passed_words * sizeof(Term));
    OldSpace* target = OldSpace::create(*blocks_, 2 * live + root_words + 1);
    OldSpace* from = std::exchange(heap_->old, target);
    compactor->aim_at(target->data());

    std::size_t shared = compactor->sweep(std::exchange(handles_, nullptr), target->handles);
    std::vector<std::span<Term>> spent;
    if (from != nullptr) {
        shared += compactor->sweep(from->handles, target->handles);
        spent.emplace_back(from->data(), from->capacity);
    }
    for (Fragment* fragment = young_.fragments; fragment != nullptr; fragment = fragment->next) {
        Term* block = reinterpret_cast<Term*>(fragment);
        spent.emplace_back(reinterpret_cast<Term*>(fragment + 1), block + fragment->block_words);
    }
    mutator_.trace_roots(*compactor);
    compactor->move(std::move(spent));

    if (from != nullptr) from->free(*blocks_);
    young_.free_fragments(*blocks_);
    target->fill_to(*blocks_, live);
    target->shared_allowance = kibibytes(std::max(shared, least_shared_allowance_bytes));
    limit_old_growth(root_words);
    return live;
}

void ActiveHeap::move_all_to(OldSpace* target) {
    Evacuator evacuator(target->data(), {});
    mutator_.trace_roots(evacuator, Generations::all);
    target->fill_to(*blocks_, static_cast<std::size_t>(evacuator.finish() - target->data()));
    std::size_t shared = Evacuator::sweep(std::exchange(handles_, nullptr), target->handles);
    if (OldSpace* from = std::exchange(heap_->old, target)) {
        shared += Evacuator::sweep(from->handles, target->handles);
        from->free(*blocks_);
    }
    target->shared_allowance = kibibytes(std::max(shared, least_shared_allowance_bytes));
}

void ActiveHeap::resize_nursery(std::size_t survivors, std::size_t root_words) {
    const std::size_t size = heap_->nursery_words();
    int log = heap_->nursery_log;
    if (log < cached_nursery_log) {
        log = std::min<int>(log + 2, cached_nursery_log);
    } else if (survivors > size / 8) {
        log = std::min<int>(log + 1, largest_nursery_log);
    } else if (survivors < size / 64) {
        log = std::max<int>(log - 1, cached_nursery_log);
    }
    // Every collection traces the whole stack, so a deep one must see few of them.
    heap_->nursery_log =
        static_cast<std::uint8_t>(std::max(log, static_cast<int>(std::bit_width(root_words))));
}

}  // namespace joist
