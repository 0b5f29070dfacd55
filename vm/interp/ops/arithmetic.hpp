// Arithmetic on small integers and on floats.
#pragma once

#include <cmath>

#include "vm/interp/operands.hpp"

namespace joist::ops {

// Each operator has `small`, on the words of two small integers, and `real`, on two doubles, where
// they apply. `small` gives the word of the result, or `no_word` if that takes the general form.
constexpr std::int64_t no_word = 1;

struct Plus {
    static std::int64_t small(std::int64_t a, std::int64_t b) {
        return __builtin_add_overflow(a, b, &a) ? no_word : a & ~3;
    }
    static double real(double a, double b) { return a + b; }
};

struct Minus {
    static std::int64_t small(std::int64_t a, std::int64_t b) {
        return __builtin_sub_overflow(a, b, &a) ? no_word : a & ~3;
    }
    static double real(double a, double b) { return a - b; }
};

struct Times {
    static std::int64_t small(std::int64_t a, std::int64_t b) {
        return __builtin_mul_overflow(a >> Term::small_shift, b, &a) ? no_word : a & ~3;
    }
    static double real(double a, double b) { return a * b; }
};

struct Over {
    static double real(double a, double b) { return a / b; }
};

struct Quotient {
    static std::int64_t small(std::int64_t a, std::int64_t b) {
        return b > 0 ? a / b << Term::small_shift : no_word;
    }
};

struct Remainder {
    static std::int64_t small(std::int64_t a, std::int64_t b) {
        return b > 0 ? a % b & ~3 : no_word;
    }
};

struct And {
    static std::int64_t small(std::int64_t a, std::int64_t b) { return a & b & ~3; }
};

struct Or {
    static std::int64_t small(std::int64_t a, std::int64_t b) { return (a | b) & ~3; }
};

struct Xor {
    static std::int64_t small(std::int64_t a, std::int64_t b) { return (a ^ b) & ~3; }
};

struct ShiftLeft {
    static std::int64_t small(std::int64_t a, std::int64_t b) {
        const std::uint64_t count = static_cast<std::uint64_t>(b) >> Term::small_shift;
        return count < 64 && a << count >> count == a ? a << count & ~3 : no_word;
    }
};

struct ShiftRight {
    static std::int64_t small(std::int64_t a, std::int64_t b) {
        const std::uint64_t count = static_cast<std::uint64_t>(b) >> Term::small_shift;
        return count < 64 ? a >> count & ~3 : no_word;
    }
};

[[gnu::always_inline]] inline bool both_small(Term a, Term b) {
    return Term::from_bits(a.bits() | b.bits()).is_small();
}

[[gnu::always_inline]] inline std::int64_t signed_word(Term term) {
    return static_cast<std::int64_t>(term.bits());
}

// There must be room for two words.
[[gnu::always_inline]] inline Term box_float(Registers& r, double value) {
    Term* box = r.allocate(2);
    box[0] = Term::header(Box::flonum, 1);
    box[1] = std::bit_cast<Term>(value);
    return Term::box_at(box);
}

template <class Operator, class D, class A, class B>
struct Arithmetic {
    static constexpr SlowPath slow = general::arithmetic;
    SiteRef site;
    D d;
    A a;
    B b;

    [[gnu::always_inline]] Flow run(Registers& r) const {
        const Term left = a.get(r);
        const Term right = b.get(r);
        if constexpr (requires { Operator::small; }) {
            if (both_small(left, right)) [[likely]] {
                const std::int64_t word = Operator::small(signed_word(left), signed_word(right));
                if ((word & no_word) != 0) return Flow::slow;
                d.set(r, Term::from_bits(static_cast<std::uint64_t>(word)));
                return Flow::next;
            }
        }
        if constexpr (requires { Operator::real; }) {
            if (!left.is_float() || !right.is_float() || !r.has_room(2)) return Flow::slow;
            const double value = Operator::real(left.float_value(), right.float_value());
            if (!std::isfinite(value)) return Flow::slow;
            d.set(r, box_float(r, value));
            return Flow::next;
        }
        return Flow::slow;
    }
};

}  // namespace joist::ops
