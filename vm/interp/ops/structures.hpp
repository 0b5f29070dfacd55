// Moves, and building and taking apart lists, tuples and closures.
#pragma once

#include "vm/interp/ops/operands.hpp"

namespace joist::ops {

template <class D, class A>
struct Move {
    D d;
    A a;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        d.set(r, a.get(r));
        return Flow::next;
    }
};

template <class A, class B>
struct Swap {
    A a;
    B b;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Term first = a.get(r);
        a.set(r, b.get(r));
        b.set(r, first);
        return Flow::next;
    }
};

template <class D, class H, class T>
struct Cons {
    static constexpr SlowPath slow = general::cons;
    SiteRef site;
    D d;
    H head;
    T tail;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        if (!r.has_room(2)) return Flow::slow;
        Term* cell = r.allocate(2);
        cell[0] = head.get(r);
        cell[1] = tail.get(r);
        d.set(r, Term::cons_at(cell));
        return Flow::next;
    }
};

// For an instruction that has an else label.
template <class H, class T, class A>
struct Uncons {
    Label otherwise;
    H head;
    T tail;
    A a;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Term list = a.get(r);
        if (!list.is_cons()) return r.jump(otherwise);
        const Term rest = list.tail();
        head.set(r, list.head());
        tail.set(r, rest);
        return Flow::next;
    }
};

template <class H, class T, class A>
struct CheckedUncons {
    static constexpr SlowPath slow = general::uncons;
    SiteRef site;
    H head;
    T tail;
    A a;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Term list = a.get(r);
        if (!list.is_cons()) return Flow::slow;
        const Term rest = list.tail();
        head.set(r, list.head());
        tail.set(r, rest);
        return Flow::next;
    }
};

// For a source that the verifier has proved to be a tuple that is large enough.
template <class D, class A>
struct Field {
    std::uint32_t index;
    D d;
    A a;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        d.set(r, a.get(r)[index]);
        return Flow::next;
    }
};

template <class D, class A>
struct CheckedField {
    static constexpr SlowPath slow = general::field;
    SiteRef site;
    std::uint32_t index;
    D d;
    A a;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Term tuple = a.get(r);
        if (!tuple.is_tuple() || index >= tuple.arity()) return Flow::slow;
        d.set(r, tuple[index]);
        return Flow::next;
    }
};

// Boxes of more words than this are left to the general forms, which charge for them.
constexpr std::size_t most_copied_words = 48;

// Copies a box that has fields to the top of the heap, where it is not allocated yet. False if it
// is too large, or there is no room.
[[gnu::always_inline]] inline bool copy_to_top(HandlerState& r, Term box) {
    const std::size_t words = box.arity() + 1;
    if (words > most_copied_words || !r.has_room(words)) return false;
    const Term* from = box.words();
    for (std::size_t i = 0; i < words - 2; i += 2)
        std::memcpy(r.htop + i, from + i, 2 * sizeof(Term));
    std::memcpy(r.htop + words - 2, from + words - 2, 2 * sizeof(Term));
    return true;
}

struct NewField {
    std::uint32_t index;
    S value;
};

// At least one NewField follows.
template <class D, class A>
struct WithFields {
    static constexpr SlowPath slow = general::with_fields;
    SiteRef site;
    std::uint32_t count;
    std::uint32_t highest_index;
    D d;
    A a;

    std::size_t tail_bytes() const { return count * sizeof(NewField); }

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Term tuple = a.get(r);
        if (!tuple.is_tuple() || highest_index >= tuple.arity() || !copy_to_top(r, tuple))
            return Flow::slow;
        S::prepare(r);
        Term* box = r.allocate(tuple.arity() + 1);
        for (const NewField& field : std::span(tail_of<NewField>(*this), count))
            box[field.index + 1] = field.value.read(r);
        d.set(r, Term::box_at(box));
        return Flow::next;
    }
};

template <class D, class A, class B>
struct Pair {
    static constexpr SlowPath slow = general::tuple;
    SiteRef site;
    D d;
    A a;
    B b;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        if (!r.has_room(3)) return Flow::slow;
        Term* box = r.allocate(3);
        box[0] = Term::header(Box::tuple, 2);
        box[1] = a.get(r);
        box[2] = b.get(r);
        d.set(r, Term::box_at(box));
        return Flow::next;
    }
};

template <class D, std::size_t Size>
struct SmallTuple {
    static constexpr SlowPath slow = general::tuple;
    SiteRef site;
    D d;
    std::array<S, Size> elements;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        if (!r.has_room(Size + 1)) return Flow::slow;
        S::prepare(r);
        Term* box = r.allocate(Size + 1);
        box[0] = Term::header(Box::tuple, Size);
#pragma GCC unroll 4
        for (std::size_t i = 0; i < Size; ++i) box[i + 1] = elements[i].read(r);
        d.set(r, Term::box_at(box));
        return Flow::next;
    }
};

// A tuple, a closure or a flat map. An S follows for each field; a closure's function counts as a
// constant.
template <SlowPath Slow, class D>
struct MakeBox {
    static constexpr SlowPath slow = Slow;
    SiteRef site;
    D d;
    Term header;

    std::size_t tail_bytes() const { return header.header_size() * sizeof(S); }

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const std::size_t size = header.header_size();
        if (!r.has_room(size + 1)) return Flow::slow;
        S::prepare(r);
        Term* box = r.allocate(size + 1);
        box[0] = header;
        for (std::size_t i = 0; i < size; ++i) box[i + 1] = tail_of<S>(*this)[i].read(r);
        d.set(r, Term::box_at(box));
        return Flow::next;
    }
};

}  // namespace joist::ops
