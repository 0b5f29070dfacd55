// The kinds of operand that operations are specialised on. For the thread that runs the process.
#pragma once

#include "vm/interp/ops/handler.hpp"

namespace joist {

[[gnu::always_inline]] inline Term& slot_at(Term* base, std::size_t bytes) {
    return *reinterpret_cast<Term*>(reinterpret_cast<std::byte*>(base) + bytes);
}

// X0.
struct R {
    [[gnu::always_inline]] static Term get(const HandlerState& r) { return r.x0; }
    [[gnu::always_inline]] static void set(HandlerState& r, Term value) { r.x0 = value; }
};

// Any other X register.
struct X {
    std::uint16_t bytes;

    [[gnu::always_inline]] Term get(const HandlerState& r) const {
        return slot_at(r.machine->x(), bytes);
    }
    [[gnu::always_inline]] void set(HandlerState& r, Term value) const {
        slot_at(r.machine->x(), bytes) = value;
    }
};

struct Y {
    std::uint16_t bytes;

    [[gnu::always_inline]] Term get(const HandlerState& r) const { return slot_at(r.fp, bytes); }
    [[gnu::always_inline]] void set(HandlerState& r, Term value) const {
        slot_at(r.fp, bytes) = value;
    }
};

// A constant.
struct C {
    Term term;

    [[gnu::always_inline]] Term get(const HandlerState& /*r*/) const { return term; }
};

// A constant that is a small integer.
struct I : C {};

// Any source, told apart when the operation runs, without a branch. It costs a few machine
// instructions more, and saves a handler for each kind.
struct S {
    static constexpr std::int32_t in_y = 1;
    static constexpr std::int32_t in_code = 2;

    std::int32_t place;  // a byte offset from X0, from Y0 or from the operation, plus a flag above

    // Must come before the first read().
    [[gnu::always_inline]] static void prepare(const HandlerState& r) { r.machine->x()[0] = r.x0; }

    [[gnu::always_inline]] Term read(const Term* x, const Term* fp, const Word* ip) const {
        const void* base = x;
        base = (place & in_y) != 0 ? fp : base;
        base = (place & in_code) != 0 ? static_cast<const void*>(ip) : base;
        return *at_offset<Term>(base, place & ~7);
    }
    [[gnu::always_inline]] Term read(const HandlerState& r) const {
        return read(r.machine->x(), r.fp, r.ip);
    }

    [[gnu::always_inline]] Term get(const HandlerState& r) const {
        prepare(r);
        return read(r);
    }
};

}  // namespace joist
