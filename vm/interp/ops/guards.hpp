// The usual cases of the guard natives that are cheaper than a call. Each `apply` sets the result,
// or says that the native itself must run.
#pragma once

#include "vm/interp/ops/arithmetic.hpp"
#include "vm/term/map.hpp"
#include "vm/term/type_test.hpp"

namespace joist::ops {

struct TupleSize {
    [[gnu::always_inline]] static bool apply(Term a, Term& result) {
        if (!a.is_tuple()) return false;
        result = Term::from_size(a.arity());
        return true;
    }
};

struct MapSize {
    [[gnu::always_inline]] static bool apply(Term a, Term& result) {
        if (!a.is_map()) return false;
        result = Term::from_size(map::size(a));
        return true;
    }
};

template <std::size_t Unit>
struct BitstringSize {
    [[gnu::always_inline]] static bool apply(Term a, Term& result) {
        if (!a.is_bitstring()) return false;
        result = Term::from_size((bits::size_of(a) + Unit - 1) / Unit);
        return true;
    }
};

struct Length {
    // Fewer steps than the native would charge a reduction for.
    static constexpr std::size_t longest = Context::steps_per_reduction - 1;

    [[gnu::always_inline]] static bool apply(Term a, Term& result) {
        std::size_t length = 0;
        for (; a.is_cons() && length < longest; a = a.tail()) ++length;
        result = Term::from_size(length);
        return a.is_nil();
    }
};

struct Absolute {
    [[gnu::always_inline]] static bool apply(Term a, Term& result) {
        result = Term::small(std::abs(a.small_value()));
        return a.is_small() && a.small_value() != Term::small_min;
    }
};

struct Not {
    [[gnu::always_inline]] static bool apply(Term a, Term& result) {
        result = make_boolean(a == "false"_atom);
        return is_boolean(a);
    }
};

template <TypeTest Test>
struct IsType {
    [[gnu::always_inline]] static bool apply(Term a, Term& result) {
        result = make_boolean(passes(Test, a));
        return true;
    }
};

struct Element {
    [[gnu::always_inline]] static bool apply(Term position, Term tuple, Term& result) {
        // The rotation takes the tag of anything but a small integer to the top, out of range.
        const std::uint64_t index = std::rotr(position.bits(), Term::small_shift) - 1;
        if (!tuple.is_tuple() || index >= tuple.arity()) return false;
        result = tuple[index];
        return true;
    }
};

// `<` if `When`, and otherwise `>=`.
template <bool When>
struct Less {
    [[gnu::always_inline]] static bool apply(Term a, Term b, Term& result) {
        result = make_boolean((signed_word(a) < signed_word(b)) == When);
        return both_small(a, b);
    }
};

// Any of the four equalities, between immediates.
template <bool When>
struct Equal {
    [[gnu::always_inline]] static bool apply(Term a, Term b, Term& result) {
        result = make_boolean((a == b) == When);
        return a.is_immediate() && b.is_immediate();
    }
};

template <bool IsMax>
struct Extreme {
    [[gnu::always_inline]] static bool apply(Term a, Term b, Term& result) {
        result = (signed_word(a) < signed_word(b)) == IsMax ? b : a;
        return both_small(a, b);
    }
};

template <bool IsOr>
struct Logical {
    [[gnu::always_inline]] static bool apply(Term a, Term b, Term& result) {
        result = a == make_boolean(IsOr) ? a : b;
        return is_boolean(a) && is_boolean(b);
    }
};

template <class Function, class D, class A>
struct GuardOfOne {
    static constexpr SlowPath slow = general::guard;
    SiteRef site;
    D d;
    A a;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        Term result{};
        if (!Function::apply(a.get(r), result)) return Flow::slow;
        d.set(r, result);
        return Flow::next;
    }
};

template <class Function, class D, class A, class B>
struct GuardOfTwo {
    static constexpr SlowPath slow = general::guard;
    SiteRef site;
    D d;
    A a;
    B b;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        Term result{};
        if (!Function::apply(a.get(r), b.get(r), result)) return Flow::slow;
        d.set(r, result);
        return Flow::next;
    }
};

}  // namespace joist::ops
