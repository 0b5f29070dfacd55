#include "vm/term/bignum.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "vm/term/effort.hpp"

namespace joist::bignum {
namespace {

bool fits_small(Limb magnitude, bool negative) {
    return magnitude <= static_cast<Limb>(negative ? -Term::small_min : Term::small_max);
}

Term make_small(Limb magnitude, bool negative) {
    return Term::small(static_cast<std::int64_t>(negative ? -magnitude : magnitude));
}

int compare_magnitudes(const Operand& a, const Operand& b) {
    if (a.size() != b.size()) return a.size() < b.size() ? -1 : 1;
    return mpn_cmp(a.limbs(), b.limbs(), a.count());
}

// a + b, with the sign of b replaced.
Term add_signed(Arena& arena, const Operand& a, const Operand& b, bool b_negative) {
    const bool a_leads = compare_magnitudes(a, b) >= 0;
    const Operand& large = a_leads ? a : b;
    const Operand& little = a_leads ? b : a;
    Result result(arena, large.size() + 1);
    Limb* out = result.limbs();
    out[large.size()] =
        a.negative() == b_negative
            ? mpn_add(out, large.limbs(), large.count(), little.limbs(), little.count())
            : mpn_sub(out, large.limbs(), large.count(), little.limbs(), little.count());
    return result.finish(a_leads ? a.negative() : b_negative);
}

template <typename Operation>
Term bitwise(Arena& arena, Term a, Term b, Operation operation) {
    const TwosComplement x(a);
    const TwosComplement y(b);
    const std::size_t size = std::max(x.size(), y.size()) + 1;
    Result result(arena, size);
    for (std::size_t i = 0; i < size; ++i) result.limbs()[i] = operation(x[i], y[i]);
    return result.finish_signed();
}

// Masking with one limb needs one limb of the other operand, however long that is.
Term mask(Term value, Term small_mask) {
    return Term::from_size(TwosComplement(value)[0] & small_mask.size_value());
}

// GMP does better than this on large operands, but those are long work either way.
void expect_product(std::size_t limbs, std::size_t other_limbs) {
    constexpr std::size_t products_per_step = 16;
    effort::expect(limbs * other_limbs / products_per_step);
    // GMP takes its scratch space without asking.
    constexpr std::size_t scratch_limbs_per_limb = 6;
    effort::request_memory(std::min(limbs, other_limbs) * scratch_limbs_per_limb * sizeof(Limb));
}

bool any_bit_below(const Operand& value, std::size_t position) {
    return mpn_scan1(value.limbs(), 0) < position;
}

}  // namespace

Term Result::finish(bool negative) {
    std::size_t size = size_;
    while (size > 0 && limbs()[size - 1] == 0) --size;
    const Limb low = size == 0 ? 0 : limbs()[0];
    if (size <= 1 && fits_small(low, negative)) {
        arena_.give_back(words_);
        return make_small(low, negative);
    }
    if (size > limbs_for(max_integer_bits)) {
        arena_.give_back(words_);
        return Term::too_large();
    }
    words_[0] = Term::header(negative ? Box::negative_big : Box::positive_big, size);
    arena_.give_back(words_ + 1 + size);
    return Term::box_at(words_);
}

Term Result::finish_signed() {
    const bool negative = limbs()[size_ - 1] >> (limb_bits - 1) != 0;
    if (negative) mpn_neg(limbs(), limbs(), static_cast<mp_size_t>(size_));
    return finish(negative);
}

Term from_limb(Arena& arena, Limb magnitude, bool negative) {
    if (fits_small(magnitude, negative)) return make_small(magnitude, negative);
    const Term result = arena.box(negative ? Box::negative_big : Box::positive_big, 1);
    result.fields()[0] = Term::from_bits(magnitude);
    return result;
}

Term add(Arena& arena, Term a, Term b) {
    const Operand y(b);
    return add_signed(arena, Operand(a), y, y.negative());
}

Term subtract(Arena& arena, Term a, Term b) {
    const Operand y(b);
    return add_signed(arena, Operand(a), y, !y.negative());
}

Term multiply(Arena& arena, Term a, Term b) {
    const Operand x(a);
    const Operand y(b);
    if (x.size() == 0 || y.size() == 0) return Term::small(0);
    if (x.bit_length() + y.bit_length() - 1 > max_integer_bits) return Term::too_large();
    const Operand& large = x.size() >= y.size() ? x : y;
    const Operand& little = x.size() >= y.size() ? y : x;
    expect_product(x.size(), y.size());
    Result result(arena, x.size() + y.size());
    Limb* out = result.limbs();
    if (little.size() == 1) {
        out[large.size()] = mpn_mul_1(out, large.limbs(), large.count(), little.limbs()[0]);
    } else if (a == b) {
        mpn_sqr(out, x.limbs(), x.count());
    } else {
        mpn_mul(out, large.limbs(), large.count(), little.limbs(), little.count());
    }
    return result.finish(x.negative() != y.negative());
}

Term quotient(Arena& arena, Term a, Term b) {
    const Operand x(a);
    const Operand y(b);
    if (x.size() < y.size()) return Term::small(0);
    expect_product(x.size() - y.size() + 1, y.size());
    Result result(arena, x.size() - y.size() + 1, y.size());
    mpn_tdiv_qr(result.limbs(), result.scratch(), 0, x.limbs(), x.count(), y.limbs(), y.count());
    return result.finish(x.negative() != y.negative());
}

Term remainder(Arena& arena, Term a, Term b) {
    const Operand x(a);
    const Operand y(b);
    if (x.size() < y.size()) return a;
    expect_product(x.size() - y.size() + 1, y.size());
    if (y.size() == 1) {
        return from_limb(arena, mpn_mod_1(x.limbs(), x.count(), y.limbs()[0]), x.negative());
    }
    Result result(arena, y.size(), x.size() - y.size() + 1);
    mpn_tdiv_qr(result.scratch(), result.limbs(), 0, x.limbs(), x.count(), y.limbs(), y.count());
    return result.finish(x.negative());
}

Term bit_and(Arena& arena, Term a, Term b) {
    if (b.is_size()) return mask(a, b);
    if (a.is_size()) return mask(b, a);
    return bitwise(arena, a, b, std::bit_and<>());
}

Term bit_or(Arena& arena, Term a, Term b) { return bitwise(arena, a, b, std::bit_or<>()); }

Term bit_xor(Arena& arena, Term a, Term b) { return bitwise(arena, a, b, std::bit_xor<>()); }

Term shift_left(Arena& arena, Term a, std::size_t count) {
    const Operand x(a);
    if (x.size() == 0) return a;
    if (count > max_integer_bits - x.bit_length()) return Term::too_large();
    const std::size_t whole = count / limb_bits;
    const auto rest = static_cast<unsigned>(count % limb_bits);
    Result result(arena, whole + x.size() + 1);
    Limb* out = std::fill_n(result.limbs(), whole, 0);
    if (rest == 0) {
        *std::copy_n(x.limbs(), x.size(), out) = 0;
    } else {
        out[x.size()] = mpn_lshift(out, x.limbs(), x.count(), rest);
    }
    return result.finish(x.negative());
}

Term shift_right(Arena& arena, Term a, std::size_t count) {
    const Operand x(a);
    if (count >= x.bit_length()) return Term::small(x.negative() ? -1 : 0);
    const std::size_t whole = count / limb_bits;
    const auto rest = static_cast<unsigned>(count % limb_bits);
    const std::size_t size = x.size() - whole;
    Result result(arena, size + 1);
    Limb* out = result.limbs();
    if (rest == 0) {
        std::copy_n(x.limbs() + whole, size, out);
    } else {
        mpn_rshift(out, x.limbs() + whole, static_cast<mp_size_t>(size), rest);
    }
    const bool rounds = x.negative() && any_bit_below(x, count);
    out[size] = rounds ? mpn_add_1(out, out, static_cast<mp_size_t>(size), 1) : 0;
    return result.finish(x.negative());
}

int compare(Term a, Term b) {
    const Operand x(a);
    const Operand y(b);
    if (x.negative() != y.negative()) return x.negative() ? -1 : 1;
    return x.negative() ? compare_magnitudes(y, x) : compare_magnitudes(x, y);
}

int compare(Term a, double b) {
    const Operand x(a);
    mpz_t view;
    return mpz_cmp_d(mpz_roinit_n(view, x.limbs(), x.negative() ? -x.count() : x.count()), b);
}

std::optional<double> to_double(Term integer) {
    const Operand x(integer);
    const std::size_t length = x.bit_length();
    if (length > std::numeric_limits<double>::max_exponent) return std::nullopt;
    // The top 64 bits decide the rounding, once the lowest of them stands for all that are dropped.
    const std::size_t dropped = length > limb_bits ? length - limb_bits : 0;
    const Limb* low = x.limbs() + dropped / limb_bits;
    const std::size_t rest = dropped % limb_bits;
    Limb top = rest == 0 ? low[0] : low[0] >> rest | low[1] << (limb_bits - rest);
    if (dropped > 0 && any_bit_below(x, dropped)) top |= 1;
    const double magnitude = std::ldexp(static_cast<double>(top), static_cast<int>(dropped));
    if (!std::isfinite(magnitude)) return std::nullopt;
    return x.negative() ? -magnitude : magnitude;
}

}  // namespace joist::bignum
