// Jumps, comparisons, type tests and switches.
#pragma once

#include "vm/interp/ops/arithmetic.hpp"
#include "vm/term/type_test.hpp"

namespace joist::ops {

// A jump forwards. It is no safe point, and costs no reduction.
struct Jump {
    Label target;

    [[gnu::always_inline]] Flow run(HandlerState& r) const { return r.jump(target); }
};
static_assert(op_words<Jump> == jump_words);

// A jump backwards, which is a safe point. It is followed by a Jump to the same place, at which a
// process that was preempted here resumes.
struct Loop {
    static constexpr SlowPath slow = general::loop;
    SiteRef site;
    Label target;
    Frame frame;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        return --r.fcalls > 0 ? r.jump(target) : Flow::slow;
    }
};

// The comparisons jump if their outcome is `When`.
template <bool When, class A, class B>
struct IfLess {
    static constexpr SlowPath slow = general::comparison;
    SiteRef site;
    Label target;
    A a;
    B b;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Term left = a.get(r);
        const Term right = b.get(r);
        if (both_small<A, B>(left, right)) [[likely]]
            return r.jump_if((signed_word(left) < signed_word(right)) == When, target);
        if (!may_be_floats<A, B> || !left.is_float() || !right.is_float()) return Flow::slow;
        return r.jump_if((left.float_value() < right.float_value()) == When, target);
    }
};

// `==` if not `Exact`, where an immediate may equal a float.
template <bool When, bool Exact, class A, class B>
struct IfEqual {
    static constexpr SlowPath slow = general::comparison;
    SiteRef site;
    Label target;
    A a;
    B b;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Term left = a.get(r);
        const Term right = b.get(r);
        if (left == right) return r.jump_if(When, target);
        const bool may_be_equal = Exact ? left.is_pointer() && right.is_pointer()
                                        : left.is_pointer() || right.is_pointer();
        return may_be_equal ? Flow::slow : r.jump_if(!When, target);
    }
};

// Compares a term with an immediate constant.
template <bool When, class A>
struct IfIdentical {
    Label target;
    A a;
    Term constant;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        return r.jump_if((a.get(r) == constant) == When, target);
    }
};

template <bool When, TypeTest Test, class A>
struct IfType {
    Label target;
    A a;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        return r.jump_if(passes(Test, a.get(r)) == When, target);
    }
};

template <bool When, class A>
struct IfTuple {
    Label target;
    A a;
    Term header;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Term term = a.get(r);
        return r.jump_if((term.is_box() && *term.words() == header) == When, target);
    }
};

// Tests for a tuple of that size whose first element is that immediate.
template <class A>
struct TestRecord {
    Label otherwise;
    A a;
    Term header;
    Term tag;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Term term = a.get(r);
        return r.jump_if(!term.is_box() || *term.words() != header || term[0] != tag, otherwise);
    }
};

template <class A>
struct TestFun {
    Label otherwise;
    std::uint16_t arity;
    A a;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Term term = a.get(r);
        return r.jump_if(!term.is_fun() || fun_arity(term) != arity, otherwise);
    }
};

struct Case {
    std::uint64_t key;
    Label target;
};

// The key is the word itself, or the header if `ByHeader`. A hash table of cases follows, in which
// a free place leads to the else label, and the last place is free.
template <bool ByHeader, class A>
struct Switch {
    static constexpr std::uint64_t no_key = Term::none().bits();
    std::uint64_t multiplier;
    Label otherwise;
    std::uint8_t shift;
    A a;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Term term = a.get(r);
        if (ByHeader && !term.is_box()) return r.jump(otherwise);
        const std::uint64_t key = (ByHeader ? *term.words() : term).bits();
        const Case* place = tail_of<Case>(*this) + (key * multiplier >> shift);
        while (place->key != key && place->key != no_key) ++place;
        return r.jump(place->target);
    }
};

// For small integers that lie close together. A Label follows for each from `lowest` on.
template <class A>
struct JumpTable {
    Term lowest;
    Label otherwise;
    std::uint32_t count;
    A a;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        // The rotation takes the tag of anything but a small integer to the top, out of range.
        const std::uint64_t index = std::rotr(a.get(r).bits() - lowest.bits(), Term::small_shift);
        return r.jump(index < count ? tail_of<Label>(*this)[index] : otherwise);
    }
};

}  // namespace joist::ops
