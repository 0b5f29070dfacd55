// Integers as GMP limbs: the general case behind number.hpp, integer.hpp and the bit syntax.
// Every term given here must be an integer. A result is small whenever it fits, and too_large()
// past max_integer_bits.
#pragma once

#include <gmp.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "vm/term/arena.hpp"
#include "vm/term/limits.hpp"

namespace joist::bignum {

using Limb = mp_limb_t;
constexpr std::size_t limb_bits = GMP_NUMB_BITS;
static_assert(limb_bits == 64 && sizeof(Limb) == sizeof(Term));
static_assert(max_integer_bits % limb_bits == 0, "the limit is checked in whole limbs");

constexpr std::size_t limbs_for(std::size_t bits) { return (bits + limb_bits - 1) / limb_bits; }

// The sign and magnitude of an integer, small or big. The top limb is never zero, so zero has none.
class Operand {
public:
    explicit Operand(Term integer) {
        if (integer.is_small()) {
            const std::int64_t value = integer.small_value();
            negative_ = value < 0;
            small_ = static_cast<Limb>(negative_ ? -value : value);
            size_ = value == 0 ? 0 : 1;
        } else {
            negative_ = integer.kind() == Box::negative_big;
            limbs_ = reinterpret_cast<const Limb*>(integer.fields().data());
            size_ = integer.fields().size();
        }
    }
    Operand(const Operand&) = delete;
    Operand& operator=(const Operand&) = delete;
    ~Operand() = default;

    const Limb* limbs() const { return limbs_; }
    std::size_t size() const { return size_; }
    // The size, in the type that GMP takes.
    mp_size_t count() const { return static_cast<mp_size_t>(size_); }
    bool negative() const { return negative_; }
    std::size_t bit_length() const {
        return size_ == 0 ? 0 : size_ * limb_bits - std::countl_zero(limbs_[size_ - 1]);
    }

private:
    Limb small_ = 0;
    const Limb* limbs_ = &small_;
    std::size_t size_;
    bool negative_;
};

// An integer in two's complement, with its sign extended without end.
class TwosComplement {
public:
    explicit TwosComplement(Term integer) : value_(integer) {
        while (value_.negative() && value_.limbs()[lowest_] == 0) ++lowest_;
    }

    // The limbs from here on hold only the sign.
    std::size_t size() const { return value_.size(); }

    Limb operator[](std::size_t index) const {
        const Limb limb = index < value_.size() ? value_.limbs()[index] : 0;
        if (!value_.negative()) return limb;
        return index <= lowest_ ? -limb : ~limb;
    }

private:
    Operand value_;
    std::size_t lowest_ = 0;  // the limb at which the carry of a negation stops
};

// Room for a result. Nothing else may be allocated in the arena until it is finished.
class Result {
public:
    // The scratch limbs follow the result's own.
    Result(Arena& arena, std::size_t size, std::size_t scratch = 0)
        : arena_(arena), words_(arena.allocate(1 + size + scratch)), size_(size) {}

    Limb* limbs() const { return reinterpret_cast<Limb*>(words_ + 1); }
    Limb* scratch() const { return limbs() + size_; }

    // Takes the limbs as a magnitude, and gives back the words that it does not need.
    Term finish(bool negative);
    // Takes the limbs as two's complement.
    Term finish_signed();

private:
    Arena& arena_;
    Term* words_;
    std::size_t size_;
};

Term from_limb(Arena& arena, Limb magnitude, bool negative);

Term add(Arena& arena, Term a, Term b);
Term subtract(Arena& arena, Term a, Term b);
Term multiply(Arena& arena, Term a, Term b);
// `b` must not be zero.
Term quotient(Arena& arena, Term a, Term b);
Term remainder(Arena& arena, Term a, Term b);

Term bit_and(Arena& arena, Term a, Term b);
Term bit_or(Arena& arena, Term a, Term b);
Term bit_xor(Arena& arena, Term a, Term b);
Term shift_left(Arena& arena, Term a, std::size_t count);
// Rounds down.
Term shift_right(Arena& arena, Term a, std::size_t count);

// Negative, zero or positive as `a` is below, at or above `b`. Both are exact.
int compare(Term a, Term b);
int compare(Term a, double b);

// The nearest double, ties to even; empty if that is not finite.
std::optional<double> to_double(Term integer);

}  // namespace joist::bignum
