// Erlang's arithmetic on any terms. Each operation gives none() where Erlang raises `badarith`,
// and too_large() where it raises `system_limit`.
#pragma once

#include <cstdint>
#include <optional>

#include "vm/term/arena.hpp"

namespace joist::number {

Term add(Arena& arena, Term a, Term b);
Term subtract(Arena& arena, Term a, Term b);
Term multiply(Arena& arena, Term a, Term b);
Term divide(Arena& arena, Term a, Term b);    // `/`
Term quotient(Arena& arena, Term a, Term b);  // `div`
Term remainder(Arena& arena, Term a, Term b);
Term bit_and(Arena& arena, Term a, Term b);
Term bit_or(Arena& arena, Term a, Term b);
Term bit_xor(Arena& arena, Term a, Term b);
Term shift_left(Arena& arena, Term a, Term b);
Term shift_right(Arena& arena, Term a, Term b);
Term negate(Arena& arena, Term a);
Term bit_not(Arena& arena, Term a);

Term from_int64(Arena& arena, std::int64_t value);
Term from_uint64(Arena& arena, std::uint64_t value);
// Empty unless the term is an integer that fits.
std::optional<std::int64_t> to_int64(Term term);
std::optional<double> big_to_double(Term big);
// Empty unless the term is a number within the range of a double.
inline std::optional<double> to_double(Term term) {
    if (term.is_float()) return term.float_value();
    if (term.is_small()) return static_cast<double>(term.small_value());
    return term.is_big() ? big_to_double(term) : std::nullopt;
}

}  // namespace joist::number
