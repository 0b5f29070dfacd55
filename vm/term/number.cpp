#include "vm/term/number.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "vm/term/bignum.hpp"
#include "vm/term/integer.hpp"

namespace joist::number {
namespace {

bool both_small(Term a, Term b) { return Term::from_bits(a.bits() | b.bits()).is_small(); }
bool both_integers(Term a, Term b) { return a.is_integer() && b.is_integer(); }

template <typename Operation>
Term on_doubles(Arena& arena, Term a, Term b, Operation operation) {
    const std::optional<double> x = to_double(a);
    const std::optional<double> y = to_double(b);
    if (!x || !y) return Term::none();
    const double result = operation(*x, *y);
    return std::isfinite(result) ? arena.flonum(result) : Term::none();
}

Term shift(Arena& arena, Term a, Term b, bool left) {
    if (!both_integers(a, b)) return Term::none();
    // Every big count is past the limit one way, and leaves only the sign the other way.
    const std::size_t count = b.is_small() ? static_cast<std::size_t>(std::abs(b.small_value()))
                                           : std::numeric_limits<std::size_t>::max();
    constexpr std::size_t widest_shift = 63;
    if (left == integer::is_negative(b)) {
        return a.is_small() ? Term::small(a.small_value() >> std::min(count, widest_shift))
                            : bignum::shift_right(arena, a, count);
    }
    if (a.is_small() && count <= widest_shift) {
        const std::int64_t shifted = a.small_value() << count;
        if (shifted >> count == a.small_value()) return from_int64(arena, shifted);
    }
    return bignum::shift_left(arena, a, count);
}

}  // namespace

Term add(Arena& arena, Term a, Term b) {
    if (both_small(a, b)) return from_int64(arena, a.small_value() + b.small_value());
    if (both_integers(a, b)) return bignum::add(arena, a, b);
    return on_doubles(arena, a, b, std::plus<>());
}

Term subtract(Arena& arena, Term a, Term b) {
    if (both_small(a, b)) return from_int64(arena, a.small_value() - b.small_value());
    if (both_integers(a, b)) return bignum::subtract(arena, a, b);
    return on_doubles(arena, a, b, std::minus<>());
}

Term multiply(Arena& arena, Term a, Term b) {
    std::int64_t product = 0;
    if (both_small(a, b) && !__builtin_mul_overflow(a.small_value(), b.small_value(), &product)) {
        return from_int64(arena, product);
    }
    if (both_integers(a, b)) return bignum::multiply(arena, a, b);
    return on_doubles(arena, a, b, std::multiplies<>());
}

Term divide(Arena& arena, Term a, Term b) { return on_doubles(arena, a, b, std::divides<>()); }

Term quotient(Arena& arena, Term a, Term b) {
    if (b == Term::small(0)) return Term::none();
    if (both_small(a, b)) return from_int64(arena, a.small_value() / b.small_value());
    return both_integers(a, b) ? bignum::quotient(arena, a, b) : Term::none();
}

Term remainder(Arena& arena, Term a, Term b) {
    if (b == Term::small(0)) return Term::none();
    if (both_small(a, b)) return Term::small(a.small_value() % b.small_value());
    return both_integers(a, b) ? bignum::remainder(arena, a, b) : Term::none();
}

Term bit_and(Arena& arena, Term a, Term b) {
    if (both_small(a, b)) return Term::from_bits(a.bits() & b.bits());
    return both_integers(a, b) ? bignum::bit_and(arena, a, b) : Term::none();
}

Term bit_or(Arena& arena, Term a, Term b) {
    if (both_small(a, b)) return Term::from_bits(a.bits() | b.bits());
    return both_integers(a, b) ? bignum::bit_or(arena, a, b) : Term::none();
}

Term bit_xor(Arena& arena, Term a, Term b) {
    if (both_small(a, b)) return Term::from_bits(a.bits() ^ b.bits());
    return both_integers(a, b) ? bignum::bit_xor(arena, a, b) : Term::none();
}

Term shift_left(Arena& arena, Term a, Term b) { return shift(arena, a, b, true); }

Term shift_right(Arena& arena, Term a, Term b) { return shift(arena, a, b, false); }

Term negate(Arena& arena, Term a) {
    return a.is_float() ? arena.flonum(-a.float_value()) : subtract(arena, Term::small(0), a);
}

Term bit_not(Arena& arena, Term a) {
    return a.is_integer() ? subtract(arena, Term::small(-1), a) : Term::none();
}

Term from_int64(Arena& arena, std::int64_t value) {
    if (Term::fits_small(value)) return Term::small(value);
    const auto word = static_cast<std::uint64_t>(value);
    return bignum::from_limb(arena, value < 0 ? -word : word, value < 0);
}

Term from_uint64(Arena& arena, std::uint64_t value) {
    return bignum::from_limb(arena, value, false);
}

std::optional<std::int64_t> to_int64(Term term) {
    if (term.is_small()) return term.small_value();
    if (!term.is_big() || term.fields().size() > 1) return std::nullopt;
    const auto value = static_cast<std::int64_t>(bignum::TwosComplement(term)[0]);
    if ((value < 0) != integer::is_negative(term)) return std::nullopt;
    return value;
}

std::optional<double> big_to_double(Term big) { return bignum::to_double(big); }

}  // namespace joist::number
