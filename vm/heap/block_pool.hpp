// The memory of heaps, stacks and signals. Each scheduler has a BlockCache, which only its thread
// may use; a block may be freed to any cache of the same BlockDepot. The block freed last is the
// next one given out, so a scheduler keeps reusing the few that are in its CPU's cache.
//
// Small blocks are cut from slabs, carry no header, and pass between caches through the depot in
// batches. Large ones come from malloc(), with a few of each size kept at hand.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <vector>

#include "vm/heap/pages.hpp"
#include "vm/term/shared_bytes.hpp"

namespace joist {

// Sizes go up in steps of 16 bytes to 256, and then in two steps for each doubling.
namespace size_class {

constexpr std::size_t step = 16;
constexpr std::size_t stepped_limit = 256;
constexpr std::size_t stepped_count = stepped_limit / step;

constexpr std::size_t of(std::size_t bytes) {
    if (bytes <= stepped_limit) return (bytes - 1) / step;
    const std::size_t width = std::bit_width(bytes - 1);
    const std::size_t half = (bytes - 1) >> (width - 2) & 1;
    return stepped_count + 2 * (width - std::bit_width(stepped_limit)) + half;
}

constexpr std::size_t bytes(std::size_t index) {
    if (index < stepped_count) return (index + 1) * step;
    const std::size_t above = index - stepped_count;
    return (stepped_limit / 2 * (3 + above % 2)) << above / 2;
}

constexpr std::size_t small_count = of(4096) + 1;
// Larger blocks go back to malloc(), which can join them and cut other sizes from them.
constexpr std::size_t cached_count = of(std::size_t{256} << 10) + 1;

}  // namespace size_class

struct FreeBlock {
    FreeBlock* next;
};

// Shared by all the caches of a VM, and outlives them.
class BlockDepot {
public:
    BlockDepot();

    std::byte* new_slab(std::size_t bytes);
    void put_batch(std::size_t index, FreeBlock* batch);
    // Null if there is none.
    FreeBlock* take_batch(std::size_t index);

    // Caches take the ledgers in turn, so that few threads meet on one.
    ByteLedger& next_ledger() { return *ledgers_[ledgers_given_++ % ledgers_.size()]; }
    // Of the large binaries that processes have made, and that still exist.
    std::size_t shared_bytes() const;

private:
    std::array<std::unique_ptr<ByteLedger, ByteLedger::Close>, 16> ledgers_;
    std::atomic<std::size_t> ledgers_given_ = 0;
    std::mutex mutex_;
    std::vector<Pages> slabs_;
    std::array<std::vector<FreeBlock*>, size_class::small_count> batches_;
    // Lets a growing program see that there is no batch without taking the lock.
    std::array<std::atomic<bool>, size_class::small_count> has_batch_{};
};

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
        count(static_cast<std::int64_t>(bytes));
        const std::size_t index = size_class::of(bytes);
        if (!pooling || index >= size_class::cached_count) [[unlikely]] {
            return allocate_unpooled(bytes);
        }
        Shelf& shelf = shelves_[index];
        if (shelf.first == nullptr) [[unlikely]] {
            return restock(index);
        }
        ++shelf.room;
        return std::exchange(shelf.first, shelf.first->next);
    }

    // `bytes` is what was asked for.
    void free(void* block, std::size_t bytes) {
        count(-static_cast<std::int64_t>(bytes));
        const std::size_t index = size_class::of(bytes);
        if (!pooling || index >= size_class::cached_count ||
            (shelves_[index].room == 0 && !make_room(index))) [[unlikely]] {
            free_unpooled(block, bytes);
            return;
        }
        Shelf& shelf = shelves_[index];
        --shelf.room;
        shelf.first = new (block) FreeBlock{shelf.first};
    }

    // As allocate() and free(), for blocks too large to be pooled. It keeps the first `used` bytes.
    void* resize(void* block, std::size_t used, std::size_t bytes, std::size_t new_bytes);

    ByteLedger& ledger() { return ledger_; }
    // Corrects the balance, as for the pages of a block that have never been touched.
    void count(std::int64_t bytes) { balance_.store(balance() + bytes, std::memory_order_relaxed); }
    // Allocated here less freed here: only the sum over all caches means anything. Any thread may
    // ask.
    std::int64_t balance() const { return balance_.load(std::memory_order_relaxed); }

private:
#ifdef JOIST_ADDRESS_SANITIZER
    // AddressSanitizer sees a stale or stray pointer only if every block is its own allocation.
    static constexpr bool pooling = false;
#else
    static constexpr bool pooling = true;
#endif
    static constexpr std::size_t batch_blocks = 64;
    static constexpr std::size_t large_blocks_kept = 2;

    struct Shelf {
        FreeBlock* first = nullptr;
        std::size_t room = 0;
    };

    static void* allocate_unpooled(std::size_t bytes);
    static void free_unpooled(void* block, std::size_t bytes);
    void* restock(std::size_t index);
    bool make_room(std::size_t index);
    void* cut(std::size_t bytes);

    BlockDepot& depot_;
    ByteLedger& ledger_;
    std::atomic<std::int64_t> balance_ = 0;
    std::array<Shelf, size_class::cached_count> shelves_;
    // A full batch, held back so that going to and fro at a boundary stays off the depot.
    std::array<FreeBlock*, size_class::small_count> spares_{};
    std::byte* slab_top_ = nullptr;
    std::byte* slab_end_ = nullptr;
    std::size_t next_slab_bytes_ = std::size_t{128} << 10;
};

}  // namespace joist
