// Integers of any size to and from text and bytes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vm/term/arena.hpp"

namespace joist::integer {

inline bool is_negative(Term integer) {
    return integer.is_small() ? integer.small_value() < 0 : integer.kind() == Box::negative_big;
}

// An optional sign, then digits of a base from 2 to 36. Gives none() or too_large() on failure.
Term parse(Arena& arena, std::string_view text, int base = 10);
// Digits above 9 are capitals.
std::string to_text(Term integer, int base = 10);

// The magnitude is least significant byte first. May give too_large().
Term from_magnitude(Arena& arena, std::span<const std::uint8_t> magnitude, bool negative);
// Without high zero bytes, so that of zero is empty.
std::vector<std::uint8_t> magnitude(Term integer);

// Drops the fraction of a finite value.
Term from_double(Arena& arena, double value);

}  // namespace joist::integer
