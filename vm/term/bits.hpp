// Bitstrings. A short one lies on the heap; a long one is a slice of SharedBytes. A View reads
// either kind.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "vm/term/arena.hpp"

namespace joist::bits {

constexpr std::size_t max_heap_bytes = 64;

// `size` bits, starting `offset` bits after `data`, most significant bit first. Valid until the
// next collection. The bits around it may be anything.
struct View {
    const std::uint8_t* data;
    std::size_t offset;
    std::size_t size;
};

// The bytes of a heap_bits or shared_handle box.
inline std::uint8_t* base_data(Term base) {
    return base.kind() == Box::heap_bits ? reinterpret_cast<std::uint8_t*>(base.words() + 2)
                                         : SharedHandle::of(base)->bytes->data();
}

inline View view(Term bitstring) {
    if (bitstring.kind() == Box::heap_bits) return {base_data(bitstring), 0, bitstring[0].bits()};
    const std::size_t first = bitstring[1].size_value();
    return {base_data(bitstring[0]), first, bitstring[2].size_value() - first};
}

inline std::size_t size_of(Term bitstring) {
    return bitstring.kind() == Box::heap_bits
               ? bitstring[0].bits()
               : bitstring[2].size_value() - bitstring[1].size_value();
}

// The heap_bits or shared_handle box that holds the bytes of a bitstring.
inline Term base_of(Term bitstring) {
    return bitstring.kind() == Box::heap_bits ? bitstring : bitstring[0];
}

// A slice or cursor over the bits of `base` from `first` up to `end`.
inline Term make_range(Arena& arena, Box kind, Term base, std::size_t first, std::size_t end) {
    const Term result = arena.box(kind, 3);
    result.fields()[0] = base;
    result.fields()[1] = Term::from_size(first);
    result.fields()[2] = Term::from_size(end);
    return result;
}

inline bool is_binary(Term term) { return term.is_bitstring() && size_of(term) % 8 == 0; }

// Copies. Both may give too_large().
Term from_bytes(Arena& arena, std::string_view bytes);
Term from_view(Arena& arena, View source);

// `size` bits from `offset`, which must be in range. Shares the bytes unless the part is short.
// The result is never a cursor.
Term part(Arena& arena, Term bitstring, std::size_t offset, std::size_t size);

// Appends the bytes; a last, partial byte is filled with zero bits on the right.
void append_bytes(std::string& out, View source);

// Bit by bit; a prefix comes first.
std::strong_ordering compare(View a, View b);

}  // namespace joist::bits
