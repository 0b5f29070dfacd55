// A process's heap. Only the scheduler that is running the process may touch it.
//
// The young generation is a chain of fragments: a nursery to allocate in, whatever was added when
// that ran out, and the messages received. The old generation is one block. A collection promotes
// every survivor, so nothing old ever points to anything young, and an empty young generation
// holds no memory at all. A process that is about to wait collects, and so hands its nursery on to
// the next process while it is still in the CPU's cache.
#pragma once

#include <cstdint>

#include "vm/assert.hpp"
#include "vm/heap/block_pool.hpp"
#include "vm/term/shared_bytes.hpp"

namespace joist {

// The start of a block that holds terms.
struct Fragment {
    Fragment* next = nullptr;
    std::uint32_t block_words = 0;  // this header included

    void free(BlockCache& blocks) { blocks.free(this, block_words * sizeof(Term)); }
};

struct YoungSpace {
    Fragment* fragments = nullptr;
    std::size_t words = 0;           // in all fragments, the unused rest of the newest included
    std::size_t received_words = 0;  // the part of `words` that came in messages
    std::size_t shared_bytes = 0;    // held through handles

    void free_fragments(BlockCache& blocks) {
        while (fragments != nullptr) std::exchange(fragments, fragments->next)->free(blocks);
    }
};

// The young generation of a process that is not running.
struct ParkedYoung {
    YoungSpace space;
    Term* top;
    Term* limit;
    SharedHandle* handles;
};

// The start of the block that holds the old generation.
struct OldSpace {
    std::uint32_t capacity;  // in words
    std::uint32_t limit;     // how much of it may be used before a major collection
    std::uint32_t used;
    std::int32_t shared_allowance;  // kibibytes more that may be held through handles until then
    SharedHandle* handles;

    static OldSpace* create(BlockCache& blocks, std::size_t words);
    void free(BlockCache& blocks) {
        blocks.count(untouched_bytes());
        blocks.free(this, bytes());
    }
    // Sets how much is used. The unused part of a large block is pages that were never touched, so
    // it is left out of the BlockCache's balance.
    void fill_to(BlockCache& blocks, std::size_t words) {
        JOIST_ASSERT(words <= capacity);
        const std::int64_t before = untouched_bytes();
        used = static_cast<std::uint32_t>(words);
        blocks.count(before - untouched_bytes());
    }
    std::int64_t untouched_bytes() const {
        constexpr std::uint32_t large = 1 << 16;
        return capacity < large ? 0 : static_cast<std::int64_t>((capacity - used) * sizeof(Term));
    }

    Term* data() { return reinterpret_cast<Term*>(this + 1); }
    std::size_t bytes() const { return sizeof(OldSpace) + capacity * sizeof(Term); }
    std::size_t counted_bytes() const {
        return bytes() - static_cast<std::size_t>(untouched_bytes());
    }
};

struct Heap {
    // Nursery sizes are powers of two, in words. A process starts at 8 KiB, and moves to the next
    // size each time that it fills one.
    static constexpr std::uint8_t first_nursery_log = 10;
    // What a process may keep alive: 4 GiB. Collecting it takes as much again.
    static constexpr std::size_t max_live_words = std::size_t{1} << 29;

    ParkedYoung* young = nullptr;
    OldSpace* old = nullptr;
    std::uint8_t nursery_log = first_nursery_log;

    std::size_t nursery_words() const { return std::size_t{1} << nursery_log; }
    std::size_t old_words() const { return old == nullptr ? 0 : old->used; }

    // Gives a new process the fragment that holds its arguments, as its young generation.
    void start_with(BlockCache& blocks, Fragment* fragment, SharedHandle* handles);
    void release(BlockCache& blocks);
};

}  // namespace joist
