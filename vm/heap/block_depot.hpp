// What the BlockCaches of a VM share: the memory that small blocks are cut from, and the free
// blocks that they have passed on. Any thread may use it, and it outlives the caches.
//
// A cache cuts blocks of any small size from a span, and spans are cut from slabs. A free block
// serves only requests of its own size, until a sweep finds that every block of its span is free.
// The span's pages then go back to the system, and the span can be cut anew. General allocators
// (glibc's, mimalloc, jemalloc) need no sweep, but make messages and spawns 15% to 75% dearer.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "vm/heap/pages.hpp"
#include "vm/heap/size_class.hpp"
#include "vm/term/shared_bytes.hpp"

namespace joist {

struct FreeBlock {
    FreeBlock* next;
};

class BlockDepot {
public:
    // The most blocks in a batch, which is a chain of free blocks of one size.
    static constexpr std::size_t batch_blocks = 64;

    BlockDepot();

    // Gives memory to cut blocks from. `rest` is what the caller has not cut of its last span, or
    // has no address if there was none.
    std::span<std::byte> next_span(std::span<std::byte> rest);
    void put_batch(std::size_t index, FreeBlock* batch);
    // Null if there is none.
    FreeBlock* take_batch(std::size_t index);

    // Gives back every span whose blocks are all in the depot. It reads each of those blocks twice,
    // but holds up no cache meanwhile.
    void sweep();

    // Caches take the ledgers in turn, so that few threads meet on one.
    ByteLedger& next_ledger() { return *ledgers_[ledgers_given_++ % ledgers_.size()]; }
    // Of the large binaries and resources that processes and ports have made, and that still exist.
    std::size_t shared_bytes() const;

private:
    // A multiple of every size of page, and small enough that few lasting blocks pin little.
    static constexpr std::size_t span_bytes = std::size_t{64} << 10;

    // The start of a span, which is aligned to its size.
    struct alignas(cache_line_bytes) Span {
        // Of all the blocks cut from it, or zero while a cache is still cutting.
        std::atomic<std::size_t> cut_bytes = 0;
        std::size_t swept_bytes = 0;  // what the running sweep has found free

        static Span* around(const void* address) {
            return std::bit_cast<Span*>(std::bit_cast<std::size_t>(address) / span_bytes *
                                        span_bytes);
        }
    };
    using Batches = std::array<std::vector<FreeBlock*>, size_class::small_count>;

    void give_back(std::vector<Span*> spans);

    std::array<std::unique_ptr<ByteLedger, ByteLedger::Close>, 16> ledgers_;
    std::atomic<std::size_t> ledgers_given_ = 0;
    std::mutex sweeper_;
    std::mutex mutex_;
    std::vector<Pages> slabs_;
    std::vector<Span*> unused_spans_;  // the next to be used is last
    Batches batches_;
    // Lets a growing program see that there is no batch without taking the lock.
    std::array<std::atomic<bool>, size_class::small_count> has_batch_{};
};

}  // namespace joist
