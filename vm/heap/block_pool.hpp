// The memory of heaps, stacks and signals. Each scheduler has a BlockCache, which only its thread
// may use; a block may be freed to any cache of the same BlockDepot. The block freed last is the
// next one given out, so a scheduler keeps reusing the few that are in its CPU's cache.
//
// Small blocks are cut from spans, carry no header, and pass between caches through the depot in
// batches. Large ones come from malloc(), with a few of each size kept at hand.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "vm/assert.hpp"
#include "vm/heap/block_depot.hpp"

namespace joist {

class BlockCache {
public:
    explicit BlockCache(BlockDepot& depot);
    BlockCache(const BlockCache&) = delete;
    BlockCache& operator=(const BlockCache&) = delete;
    ~BlockCache();

    // The size of the block that a request for `bytes` gets.
    static constexpr std::size_t rounded(std::size_t bytes) {
        const std::size_t index = size_class::of(bytes);
        return index < size_class::cached_count ? size_class::bytes(index) : bytes;
    }

    void* allocate(std::size_t bytes) {
        JOIST_ASSERT(bytes != 0);
        count(static_cast<std::int64_t>(bytes));
        const std::size_t index = size_class::of(bytes);
        if (!pooling || index >= size_class::cached_count) [[unlikely]] {
            return allocate_unpooled(bytes);
        }
        FreeList& list = free_lists_[index];
        if (list.first == nullptr) [[unlikely]] {
            return refill(index);
        }
        ++list.room;
        return std::exchange(list.first, list.first->next);
    }

    // `bytes` must be the size that was passed to allocate().
    void free(void* block, std::size_t bytes) {
        JOIST_ASSERT(block != nullptr && bytes != 0);
        count(-static_cast<std::int64_t>(bytes));
        const std::size_t index = size_class::of(bytes);
        if (!pooling || index >= size_class::cached_count ||
            (free_lists_[index].room == 0 && !make_room(index))) [[unlikely]] {
            free_unpooled(block, bytes);
            return;
        }
        FreeList& list = free_lists_[index];
        --list.room;
        list.first = new (block) FreeBlock{list.first};
    }

    // As allocate() and free(), for blocks too large to be pooled. It keeps the first `used` bytes.
    void* resize(void* block, std::size_t used, std::size_t bytes, std::size_t new_bytes);

    ByteLedger& ledger() { return ledger_; }
    // Corrects the balance, as for the pages of a block that have never been touched.
    void count(std::int64_t bytes) { balance_.store(balance() + bytes, std::memory_order_relaxed); }
    // The bytes allocated through this cache less those freed through it. Blocks move between
    // caches, so only the sum over all of them means anything. Any thread may ask.
    std::int64_t balance() const { return balance_.load(std::memory_order_relaxed); }

private:
#ifdef JOIST_ADDRESS_SANITIZER
    // AddressSanitizer sees a stale or stray pointer only if every block is its own allocation.
    static constexpr bool pooling = false;
#else
    static constexpr bool pooling = true;
#endif
    static constexpr std::size_t batch_blocks = BlockDepot::batch_blocks;
    static constexpr std::size_t large_blocks_kept = 2;

    struct FreeList {
        FreeBlock* first = nullptr;
        std::size_t room = 0;
    };

    static void* allocate_unpooled(std::size_t bytes);
    static void free_unpooled(void* block, std::size_t bytes);
    void* refill(std::size_t index);
    bool make_room(std::size_t index);
    void* cut(std::size_t bytes);

    BlockDepot& depot_;
    ByteLedger& ledger_;
    std::atomic<std::int64_t> balance_ = 0;
    std::array<FreeList, size_class::cached_count> free_lists_;
    // A full batch of each size, held back so that a list that keeps filling and emptying by a few
    // blocks need not take the depot's lock each time.
    std::array<FreeBlock*, size_class::small_count> spares_{};
    std::span<std::byte> uncut_;  // the rest of its span
};

}  // namespace joist
