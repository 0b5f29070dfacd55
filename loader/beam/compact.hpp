// The compact encoding of a tagged number, which instructions and some tables use.
#pragma once

#include "loader/beam/container.hpp"

namespace joist::beam {

enum class Tag : std::uint8_t { number, integer, atom, x, y, label, character, extended };

struct Compact {
    Tag tag;
    std::uint64_t value = 0;  // unless it is long
    // The bytes of a long number, in two's complement, most significant byte first.
    std::string_view bytes{};

    bool is_negative() const { return !bytes.empty() && (bytes[0] & 0x80) != 0; }
};

// The rest of a number that takes three bytes or more.
[[gnu::noinline]] inline Compact read_long_compact(Chunk& in, std::uint8_t first) {
    const auto tag = static_cast<Tag>(first & 7);
    const std::uint64_t high = first >> 5;
    std::uint64_t length = high + 2;
    if (high == 7) {
        // The length is itself a compact number, and never one of this form.
        const std::uint8_t next = in.byte();
        in.require((next & 7) == 0 && next != 0xf8, "an integer has a wrong length");
        const std::uint64_t top = next >> 5;
        length = 9 + ((next & 8) == 0    ? next >> 4
                      : (next & 16) == 0 ? top << 8 | in.byte()
                                         : std::uint64_t{in.number(top + 2)});
    }
    Compact result{tag, 0, in.take(length)};
    for (const char next : result.bytes) {
        result.value = result.value << 8 | static_cast<std::uint8_t>(next);
    }
    if (length > 7 || result.is_negative()) result.value = UINT64_MAX;
    return result;
}

// The result's `value` is the number if that is not negative and fits in seven bytes. Otherwise it
// is UINT64_MAX, and the number is in `bytes`.
inline Compact read_compact(Chunk& in) {
    const std::uint8_t first = in.byte();
    const auto tag = static_cast<Tag>(first & 7);
    if ((first & 8) == 0) return {tag, std::uint64_t{first} >> 4};
    if ((first & 16) == 0) return {tag, std::uint64_t{first} >> 5 << 8 | in.byte()};
    return read_long_compact(in, first);
}

// What an operand with the tag `extended` is. The number of that operand says which.
enum class Extended : std::uint8_t { list = 1, float_register, heap_need, literal, typed };

inline std::uint64_t read_compact_number(Chunk& in) {
    const Compact number = read_compact(in);
    in.require(number.tag == Tag::number, "a count or an index is of the wrong kind");
    return number.value;
}

}  // namespace joist::beam
