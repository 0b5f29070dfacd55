// Moves, and building and taking apart lists, tuples and closures.
#pragma once

#include "vm/interp/operands.hpp"

namespace joist::ops {

template <class D, class A>
struct Move {
    D d;
    A a;

    [[gnu::always_inline]] Flow run(Registers& r) const {
        d.set(r, a.get(r));
        return Flow::next;
    }
};

template <class A, class B>
struct Swap {
    A a;
    B b;

    [[gnu::always_inline]] Flow run(Registers& r) const {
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

    [[gnu::always_inline]] Flow run(Registers& r) const {
        if (!r.has_room(2)) return Flow::slow;
        Term* cell = r.allocate(2);
        cell[0] = head.get(r);
        cell[1] = tail.get(r);
        d.set(r, Term::cons_at(cell));
        return Flow::next;
    }
};

// With an else label.
template <class H, class T, class A>
struct Uncons {
    Label otherwise;
    H head;
    T tail;
    A a;

    [[gnu::always_inline]] Flow run(Registers& r) const {
        const Term list = a.get(r);
        if (!list.is_cons()) return r.jump(otherwise);
        const Term rest = list.tail();
        head.set(r, list.head());
        tail.set(r, rest);
        return Flow::next;
    }
};

template <class H, class T>
struct CheckedUncons {
    static constexpr SlowPath slow = general::uncons;
    SiteRef site;
    H head;
    T tail;
    S a;

    [[gnu::always_inline]] Flow run(Registers& r) const {
        const Term list = a.get(r);
        if (!list.is_cons()) return Flow::slow;
        const Term rest = list.tail();
        head.set(r, list.head());
        tail.set(r, rest);
        return Flow::next;
    }
};

// Where the source is known to be a tuple that is large enough.
template <class D, class A>
struct Field {
    std::uint32_t index;
    D d;
    A a;

    [[gnu::always_inline]] Flow run(Registers& r) const {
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

    [[gnu::always_inline]] Flow run(Registers& r) const {
        const Term tuple = a.get(r);
        if (!tuple.is_tuple() || index >= tuple.arity()) return Flow::slow;
        d.set(r, tuple[index]);
        return Flow::next;
    }
};

template <class D, std::size_t Size>
struct SmallTuple {
    static constexpr SlowPath slow = general::tuple;
    SiteRef site;
    D d;
    std::array<S, Size> elements;

    [[gnu::always_inline]] Flow run(Registers& r) const {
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

// A tuple or a closure. An S follows for each field; a closure's function counts as a constant.
template <SlowPath Slow, class D>
struct MakeBox {
    static constexpr SlowPath slow = Slow;
    SiteRef site;
    D d;
    Term header;

    std::size_t tail_bytes() const { return header.header_size() * sizeof(S); }

    [[gnu::always_inline]] Flow run(Registers& r) const {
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
