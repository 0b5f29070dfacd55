// The heap of the process that a scheduler is running: where it allocates, and its collector. Only
// that scheduler's thread may touch it.
//
// Allocation never collects. When the nursery runs out, it goes on in a new fragment and asks for
// a safe point, where the roots are known. Before it takes a large fragment or binary it may throw
// effort::Abandoned.
#pragma once

#include <array>

#include "vm/assert.hpp"
#include "vm/heap/compactor.hpp"
#include "vm/heap/evacuator.hpp"
#include "vm/heap/heap.hpp"
#include "vm/term/arena.hpp"
#include "vm/term/effort.hpp"

namespace joist {

enum class Generations : bool { young, all };

// What the collector needs from the interpreter.
class Mutator {
public:
    virtual void request_safe_point() = 0;
    // Both are asked before a request of large_request_bytes or more. The first throws if the
    // memory cannot be had, and the second says whether it can.
    virtual void request_memory(std::size_t /*bytes*/) {}
    virtual bool has_room_to_copy(std::size_t /*bytes*/) { return true; }
    // Gives the evacuator every root that may point into those generations.
    virtual void trace_roots(Evacuator& evacuator, Generations generations) = 0;
    virtual void trace_roots(Compactor& compactor) = 0;

protected:
    ~Mutator() = default;
};

class ActiveHeap final : public Arena {
public:
    explicit ActiveHeap(Mutator& mutator) : mutator_(mutator) {}

    void attach(Heap& heap, BlockCache& blocks) {
        JOIST_ASSERT(!has_young() && handles_ == nullptr);
        heap_ = &heap;
        blocks_ = &blocks;
        if (heap.young != nullptr) unpark();
    }
    void detach() {
        if (has_young()) park();
    }
    void foresee(std::size_t bytes) override {
        if (bytes >= large_request_bytes) mutator_.request_memory(bytes);
    }
    // Frees the whole heap, in place of detach().
    void release();

    // The interpreter keeps the top in a machine register while it runs.
    Term* top() const { return top_; }
    void set_top(Term* top) { top_ = top; }
    Term* limit() const { return limit_; }

    // Makes a received fragment part of the young generation.
    void adopt(Fragment* fragment, SharedHandle* handles) {
        fragment->next = young_.fragments;
        young_.fragments = fragment;
        include(fragment->block_words, handles);
    }
    // As adopt(), for terms whose block stays with the caller until after the next collection.
    void include(std::size_t words, SharedHandle* handles) {
        young_.words += words;
        young_.received_words += words;
        if (young_.received_words > heap_->nursery_words()) want_collection();
        while (handles != nullptr) track(std::exchange(handles, handles->next));
    }

    // The handles of the young generation, and those of the old.
    std::array<const SharedHandle*, 2> handle_chains() const {
        return {handles_, heap_->old != nullptr ? heap_->old->handles : nullptr};
    }

    bool has_young() const { return young_.words != 0; }
    // Whether the nursery is of the least size, and keeps no shared binary alive.
    bool is_light() const {
        return heap_->nursery_log == Heap::first_nursery_log && handles_ == nullptr;
    }
    bool wants_collection() const { return wanted_; }
    std::size_t young_words() const {
        return young_.words - static_cast<std::size_t>(limit_ - top_);
    }

    // The most that collect() would copy.
    std::size_t words_to_collect(Generations generations) const {
        const bool may_be_major = generations == Generations::all || young_words() > old_room();
        return young_words() + (may_be_major ? heap_->old_words() : 0);
    }
    void want_collection();

    // Empties the young generation, and collects the old one too if asked or if it is full.
    // `root_words` is how much there is to trace, and `old_root_words` how much more for the old
    // one. Gives the words that were copied.
    std::size_t collect(Generations generations, std::size_t root_words,
                        std::size_t old_root_words = 0);

    // Gives the system back the pages of the old generation's block that hold nothing. The
    // allocator may have handed them out already resident.
    void discard_unused_pages() {
        if (OldSpace* old = heap_->old)
            discard_pages(old->data() + old->used, (old->capacity - old->used) * sizeof(Term));
    }

private:
    void refill(std::size_t words) override;
    SharedBytes* create_shared(std::size_t capacity, std::size_t used_bits) override;
    void note_shared(std::size_t bytes) override;
    Term* add_fragment(std::size_t words);
    void park();
    void unpark();
    void clear_young();

    std::span<const Term> old_range() const;
    std::size_t old_room() const {
        const OldSpace* old = heap_->old;
        return old == nullptr || old->shared_allowance < 0 ? 0 : old->limit - old->used;
    }
    void compact_young();
    std::size_t promote();
    std::size_t collect_all(std::size_t root_words);
    void move_all_to(OldSpace* target);
    std::size_t compact_all(std::size_t root_words);
    void limit_old_growth(std::size_t root_words);
    bool lacks_room_to_copy(std::size_t words) {
        const std::size_t bytes = words * sizeof(Term);
        return bytes >= large_request_bytes && !mutator_.has_room_to_copy(bytes);
    }
    void resize_nursery(std::size_t survivors, std::size_t root_words);

    Mutator& mutator_;
    Heap* heap_ = nullptr;
    BlockCache* blocks_ = nullptr;
    YoungSpace young_;
    bool wanted_ = false;
    bool was_parked_ = false;  // since the nursery was new
};

}  // namespace joist
