// The bytes of a large bitstring, outside every heap and shared by counting. Any thread may hold
// a count. Bits below `used_bits` never change; an append claims the bits above by moving it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>

#include "vm/term/term.hpp"

namespace joist {

struct SharedBytes {
    std::atomic<std::size_t> holders;
    std::atomic<std::size_t> used_bits;
    std::size_t capacity;  // in bytes

    // The caller is the one holder.
    static SharedBytes* create(std::size_t capacity, std::size_t used_bits) {
        return new (::operator new(sizeof(SharedBytes) + capacity))
            SharedBytes{{1}, {used_bits}, capacity};
    }

    std::uint8_t* data() { return reinterpret_cast<std::uint8_t*>(this + 1); }
    void retain() { holders.fetch_add(1, std::memory_order_relaxed); }
    void release() {
        if (holders.fetch_sub(1, std::memory_order_acq_rel) == 1) ::operator delete(this);
    }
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

inline void release_handles(SharedHandle* handle) {
    for (; handle != nullptr; handle = handle->next) handle->bytes->release();
}

}  // namespace joist
