// Arithmetic on small integers and on floats.
#pragma once

#include <cmath>

#include "vm/interp/ops/operands.hpp"

namespace joist::ops {

// Each operator has `small`, on the words of two small integers, and `real`, on two doubles, where
// they apply. `small` sets the word of the result, or says that it takes the general form.
struct Plus {
    [[gnu::always_inline]] static bool small(std::int64_t a, std::int64_t b, std::int64_t& word) {
        return !__builtin_add_overflow(a, b, &word);
    }
    static double real(double a, double b) { return a + b; }
};

struct Minus {
    [[gnu::always_inline]] static bool small(std::int64_t a, std::int64_t b, std::int64_t& word) {
        return !__builtin_sub_overflow(a, b, &word);
    }
    static double real(double a, double b) { return a - b; }
};

struct Times {
    [[gnu::always_inline]] static bool small(std::int64_t a, std::int64_t b, std::int64_t& word) {
        return !__builtin_mul_overflow(a >> Term::small_shift, b, &word);
    }
    static double real(double a, double b) { return a * b; }
};

struct Divide {
    static double real(double a, double b) { return a / b; }
};

struct Quotient {
    [[gnu::always_inline]] static bool small(std::int64_t a, std::int64_t b, std::int64_t& word) {
        if (b <= 0) return false;
        word = a / b << Term::small_shift;
        return true;
    }
};

struct Remainder {
    [[gnu::always_inline]] static bool small(std::int64_t a, std::int64_t b, std::int64_t& word) {
        if (b <= 0) return false;
        word = a % b;
        return true;
    }
};

struct And {
    [[gnu::always_inline]] static bool small(std::int64_t a, std::int64_t b, std::int64_t& word) {
        word = a & b;
        return true;
    }
};

struct Or {
    [[gnu::always_inline]] static bool small(std::int64_t a, std::int64_t b, std::int64_t& word) {
        word = a | b;
        return true;
    }
};

struct Xor {
    [[gnu::always_inline]] static bool small(std::int64_t a, std::int64_t b, std::int64_t& word) {
        word = a ^ b;
        return true;
    }
};

struct ShiftLeft {
    [[gnu::always_inline]] static bool small(std::int64_t a, std::int64_t b, std::int64_t& word) {
        const std::uint64_t count = static_cast<std::uint64_t>(b) >> Term::small_shift;
        if (count >= 64) return false;
        word = a << count;
        return word >> count == a;
    }
};

struct ShiftRight {
    [[gnu::always_inline]] static bool small(std::int64_t a, std::int64_t b, std::int64_t& word) {
        const std::uint64_t count = static_cast<std::uint64_t>(b) >> Term::small_shift;
        if (count >= 64) return false;
        word = a >> count & ~3;
        return true;
    }
};

// Whether both are small integers. They come from operands of the kinds A and B, and one of the
// kind I needs no test.
template <class A = S, class B = S>
[[gnu::always_inline]] inline bool both_small(Term a, Term b) {
    return Term::from_bits((std::is_same_v<A, I> ? 0 : a.bits()) |
                           (std::is_same_v<B, I> ? 0 : b.bits()))
        .is_small();
}

template <class A, class B>
constexpr bool may_be_floats = !std::is_same_v<A, I> && !std::is_same_v<B, I>;

[[gnu::always_inline]] inline std::int64_t signed_word(Term term) {
    return static_cast<std::int64_t>(term.bits());
}

// The caller has made sure that the heap has room for two words.
[[gnu::always_inline]] inline Term box_float(HandlerState& r, double value) {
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

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Term left = a.get(r);
        const Term right = b.get(r);
        if constexpr (requires { Operator::small; }) {
            if (both_small<A, B>(left, right)) [[likely]] {
                std::int64_t word = 0;
                if (!Operator::small(signed_word(left), signed_word(right), word))
                    return Flow::slow;
                d.set(r, Term::from_bits(static_cast<std::uint64_t>(word)));
                return Flow::next;
            }
        }
        if constexpr (may_be_floats<A, B> && requires { Operator::real; }) {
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
