#include "vm/term/bit_stream.hpp"

#include <algorithm>

#include "vm/term/limits.hpp"

namespace joist::bits {
namespace {

// Moves the end of the used bits from `end` to `new_end`, if nobody has appended there before.
bool claim(SharedBytes& bytes, std::size_t end, std::size_t new_end) {
    if (bytes_for(new_end) > bytes.capacity) return false;
    if (bytes.holders.load(std::memory_order_acquire) == 1) {
        if (bytes.used_bits.load(std::memory_order_relaxed) != end) return false;
        bytes.used_bits.store(new_end, std::memory_order_relaxed);
        return true;
    }
    // Another holder may be reading a partly used byte, which an append would write again.
    return end % 8 == 0 &&
           bytes.used_bits.compare_exchange_strong(end, new_end, std::memory_order_relaxed);
}

}  // namespace

void Writer::put_unaligned(View source) {
    std::size_t done = 0;
    if (source.size > word_bits) {
        done = -position_ % 8;
        put(load(source, 0, done), done);
        if ((source.offset + done) % 8 == 0) {
            const std::size_t bytes = (source.size - done) / 8;
            std::memcpy(data_ + position_ / 8, source.data + (source.offset + done) / 8, bytes);
            position_ += 8 * bytes;
            done += 8 * bytes;
        }
        for (; source.size - done > word_bits; done += word_bits) {
            put_short(load(source, done, word_bits), word_bits);
        }
    }
    put(load(source, done, source.size - done), source.size - done);
}

Blank allocate_shared(Arena& arena, std::size_t size, std::size_t spare_bytes) {
    const Term handle = arena.new_shared(bytes_for(size) + spare_bytes, size);
    return {make_range(arena, Box::slice, handle, 0, size),
            Writer(SharedHandle::of(handle)->bytes->data(), 0)};
}

Blank extend(Arena& arena, Term prefix, std::size_t size) {
    const View old = view(prefix);
    const Term base = base_of(prefix);
    if (base.kind() == Box::shared_handle && base.is_on_heap() &&
        bytes_for(size) > max_heap_bytes) {
        SharedBytes& bytes = *SharedHandle::of(base)->bytes;
        const std::size_t end = old.offset + old.size;
        if (claim(bytes, end, old.offset + size)) {
            return {make_range(arena, Box::slice, base, old.offset, old.offset + size),
                    Writer(bytes.data(), end)};
        }
    }
    // Doubling the prefix alone is enough for amortised linear time, and wastes next to nothing
    // on a short header before a long body.
    Blank blank = allocate(arena, size,
                           std::min(bytes_for(old.size), max_bitstring_bits / 8 - bytes_for(size)));
    blank.writer.put(old);
    return blank;
}

}  // namespace joist::bits
