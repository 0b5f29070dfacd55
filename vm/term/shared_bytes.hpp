// The bytes of a large bitstring, outside every heap and shared by counting. Any thread may hold
// a count. Bits below `used_bits` never change; an append claims the bits above by moving it.
// The same counting keeps a Resource alive: the bytes are then a pointer to it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>

#include "vm/assert.hpp"
#include "vm/spin_lock.hpp"
#include "vm/term/term.hpp"

namespace joist {

// A running total of the memory in SharedBytes. It deletes itself once its creator has closed it
// and the last bytes that it counts have been freed.
class alignas(cache_line_bytes) ByteLedger {
public:
    struct Close {
        void operator()(ByteLedger* ledger) const { ledger->subtract(1); }
    };

    std::size_t total() const { return held_.load(std::memory_order_relaxed) - 1; }
    void add(std::size_t bytes) { held_.fetch_add(bytes, std::memory_order_relaxed); }
    void subtract(std::size_t bytes) {
        if (held_.fetch_sub(bytes, std::memory_order_acq_rel) == bytes) delete this;
    }

private:
    std::atomic<std::size_t> held_ = 1;
};

struct SharedBytes {
    // The value of `used_bits` when the bytes are a pointer to a Resource.
    static constexpr std::size_t resource_mark = SIZE_MAX;

    std::atomic<std::size_t> holders;
    std::atomic<std::size_t> used_bits;
    // In bytes. For a Resource it is the memory that the object holds, and only then may it change.
    std::atomic<std::size_t> capacity;
    ByteLedger* ledger;  // may be null

    // The caller is the one holder.
    static SharedBytes* create(std::size_t capacity, std::size_t used_bits,
                               ByteLedger* ledger = nullptr) {
        JOIST_ASSERT(used_bits == resource_mark || used_bits <= 8 * capacity);
        void* block = std::malloc(sizeof(SharedBytes) + capacity);
        if (block == nullptr) throw std::bad_alloc();
        if (ledger != nullptr) ledger->add(sizeof(SharedBytes) + capacity);
        return new (block) SharedBytes{{1}, {used_bits}, {capacity}, ledger};
    }

    std::uint8_t* data() { return reinterpret_cast<std::uint8_t*>(this + 1); }
    bool is_resource() const { return used_bits.load(std::memory_order_relaxed) == resource_mark; }
    void retain() { holders.fetch_add(1, std::memory_order_relaxed); }
    void release() {
        const std::size_t before = holders.fetch_sub(1, std::memory_order_acq_rel);
        JOIST_ASSERT(before != 0);
        if (before != 1) return;
        if (ledger != nullptr) ledger->subtract(sizeof(SharedBytes) + capacity);
        if (is_resource()) [[unlikely]]
            destroy_resource();
        std::free(this);
    }

private:
    void destroy_resource();
};

// A box that holds one count on SharedBytes. The handles of a heap are chained, so that the counts
// of the dead ones can be released without visiting any other garbage.
struct SharedHandle {
    static constexpr std::size_t words = 3;

    Term header;
    SharedBytes* bytes;
    SharedHandle* next;

    static SharedHandle* of(Term handle) { return reinterpret_cast<SharedHandle*>(handle.words()); }
};

// The bytes to blame on a chain of handles. Bytes that have several holders are divided equally.
inline std::size_t share_of(const SharedHandle* handle) {
    std::size_t bytes = 0;
    for (; handle != nullptr; handle = handle->next)
        bytes += handle->bytes->capacity / handle->bytes->holders.load(std::memory_order_relaxed);
    return bytes;
}

inline void release_handles(SharedHandle* handle) {
    for (; handle != nullptr; handle = handle->next) handle->bytes->release();
}

}  // namespace joist
