// Reading and writing runs of bits in memory, most significant bit first. Only the bytes that hold
// the bits are touched: those beyond may not exist, or may be another thread's to write.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "vm/term/bits.hpp"

namespace joist::bits {

constexpr std::size_t word_bits = 64;
// The longest run that lies within eight bytes wherever it starts.
constexpr std::size_t max_short_run = word_bits - 7;

constexpr std::size_t bytes_for(std::size_t bits) { return (bits + 7) / 8; }

// Between the machine's byte order and big-endian, either way.
inline std::uint32_t big_endian(std::uint32_t value) {
    return std::endian::native == std::endian::big ? value : __builtin_bswap32(value);
}

// One to eight bytes, as the top of a word. Accesses that overlap take the place of a loop.
inline std::uint64_t load_bytes(const std::uint8_t* from, std::size_t count) {
    if (count >= 4) {
        std::uint32_t first = 0;
        std::uint32_t last = 0;
        std::memcpy(&first, from, 4);
        std::memcpy(&last, from + count - 4, 4);
        return std::uint64_t{big_endian(first)} << 32 | std::uint64_t{big_endian(last)}
                                                            << (word_bits - 8 * count);
    }
    const auto byte = [from](std::size_t i) { return std::uint64_t{from[i]} << (56 - 8 * i); };
    return byte(0) | byte(count / 2) | byte(count - 1);
}

inline void store_bytes(std::uint8_t* to, std::size_t count, std::uint64_t word) {
    if (count >= 4) {
        const auto first = big_endian(static_cast<std::uint32_t>(word >> 32));
        const auto last = big_endian(static_cast<std::uint32_t>(word >> (word_bits - 8 * count)));
        std::memcpy(to, &first, 4);
        std::memcpy(to + count - 4, &last, 4);
        return;
    }
    for (const std::size_t i : {std::size_t{0}, count / 2, count - 1}) {
        to[i] = static_cast<std::uint8_t>(word >> (56 - 8 * i));
    }
}

// The `count` bits, at most 64, that start `at` bits into the view.
inline std::uint64_t load(View source, std::size_t at, std::size_t count) {
    if (count == 0) return 0;
    const std::uint8_t* from = source.data + (source.offset + at) / 8;
    const std::size_t skipped = (source.offset + at) % 8;
    const std::uint64_t word = skipped + count <= word_bits
                                   ? load_bytes(from, bytes_for(skipped + count)) << skipped
                                   : load_bytes(from, 8) << skipped | from[8] >> (8 - skipped);
    return word >> (word_bits - count);
}

// Writes forwards from a position. The bits before it are kept, and the rest of the last byte is
// cleared.
class Writer {
public:
    Writer(std::uint8_t* data, std::size_t position) : data_(data), position_(position) {}

    // The low `count` bits of `value`, at most 64.
    void put(std::uint64_t value, std::size_t count) {
        if (count > max_short_run && position_ % 8 != 0) {
            put_short(value >> 8, count - 8);
            put_short(value, 8);
        } else if (count > 0) {
            put_short(value, count);
        }
    }

    void put(View source) {
        if ((position_ | source.offset | source.size) % 8 != 0) return put_unaligned(source);
        std::copy_n(source.data + source.offset / 8, source.size / 8, next_byte());
        position_ += source.size;
    }

    // The position must be at the start of a byte.
    std::uint8_t* next_byte() const { return data_ + position_ / 8; }

private:
    void put_unaligned(View source);
    void put_short(std::uint64_t value, std::size_t count) {
        std::uint8_t* to = data_ + position_ / 8;
        const std::size_t kept = position_ % 8;
        std::uint64_t word = value << (word_bits - count) >> kept;
        if (kept != 0) word |= std::uint64_t{*to} >> (8 - kept) << (word_bits - kept);
        store_bytes(to, bytes_for(kept + count), word);
        position_ += count;
    }

    std::uint8_t* data_;
    std::size_t position_;
};

// A new bitstring, and where to write its bits.
struct Blank {
    Term bitstring;
    Writer writer;
};

Blank allocate_shared(Arena& arena, std::size_t size, std::size_t spare_bytes);

// `size` is at most max_bitstring_bits. A long bitstring gets `spare_bytes` more to grow into.
[[gnu::always_inline]] inline Blank allocate(Arena& arena, std::size_t size,
                                             std::size_t spare_bytes = 0) {
    if (bytes_for(size) > max_heap_bytes) return allocate_shared(arena, size, spare_bytes);
    const std::size_t words = (size + word_bits - 1) / word_bits;
    const Term result = arena.box(Box::heap_bits, 1 + words);
    Term* const fields = result.words() + 1;
    fields[words] = Term::from_bits(0);
    fields[0] = Term::from_bits(size);
    return {result, Writer(reinterpret_cast<std::uint8_t*>(fields + 1), 0)};
}

// A bitstring of `size` bits that begins with `prefix`, to be written from there on. Extending each
// result in turn takes amortised linear time.
Blank extend(Arena& arena, Term prefix, std::size_t size);

}  // namespace joist::bits
