// Arithmetic that is known to give a float. See Hints::unboxed.
#pragma once

#include "vm/interp/ops/arithmetic.hpp"
#include "vm/interp/ops/calls.hpp"

namespace joist::ops {

// A bare double in an X register.
struct F {
    std::uint16_t bytes;

    [[gnu::always_inline]] bool load(const HandlerState& r, double& value) const {
        value = std::bit_cast<double>(slot_at(r.machine->x(), bytes));
        return true;
    }
    [[gnu::always_inline]] bool store(HandlerState& r, double value) const {
        slot_at(r.machine->x(), bytes) = std::bit_cast<Term>(value);
        return true;
    }
};

// An operand that holds an integer or a float as an ordinary term.
template <class A>
struct Boxed {
    A a;

    [[gnu::always_inline]] bool load(const HandlerState& r, double& value) const {
        const Term term = a.get(r);
        if (term.is_float()) [[likely]] {
            value = term.float_value();
            return true;
        }
        value = static_cast<double>(term.small_value());
        return term.is_small();
    }
    [[gnu::always_inline]] bool store(HandlerState& r, double value) const {
        if (!r.has_room(2)) return false;
        a.set(r, box_float(r, value));
        return true;
    }
};

template <class Operator, class D, class A, class B>
struct FloatArithmetic {
    static constexpr SlowPath slow = general::float_arithmetic;
    FloatSite site;
    D d;
    A a;
    B b;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        double left = 0;
        double right = 0;
        if (!a.load(r, left) || !b.load(r, right)) return Flow::slow;
        const double value = Operator::real(left, right);
        return std::isfinite(value) && d.store(r, value) ? Flow::next : Flow::slow;
    }
};

template <bool Negates, class D, class A>
struct FloatMove {
    static constexpr SlowPath slow = general::float_arithmetic;
    FloatSite site;
    D d;
    A a;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        double value = 0;
        return a.load(r, value) && d.store(r, Negates ? -value : value) ? Flow::next : Flow::slow;
    }
};

// A call of math:sqrt/1, which is one instruction of the processor.
struct SquareRoot : CallNative {
    [[gnu::always_inline]] static Flow run(HandlerState& r) {
        if (!r.x0.is_float() || r.x0.float_value() < 0 || !r.has_room(2)) return Flow::slow;
        r.x0 = box_float(r, std::sqrt(r.x0.float_value()));
        --r.fcalls;
        return Flow::next;
    }
};

}  // namespace joist::ops
