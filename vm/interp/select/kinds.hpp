// From the operands of an instruction to the operand types of an operation. Each function calls
// `use` with a value of the type that fits, so nesting them instantiates every combination.
#pragma once

#include "vm/interp/ops/calls.hpp"
#include "vm/interp/select/select.hpp"

namespace joist::select {

using Kind = isa::Operand::Kind;

void with_register(const isa::Operand& operand, auto use) {
    const auto bytes = static_cast<std::uint16_t>(operand.value * sizeof(Term));
    if (operand.kind == Kind::y) return use(Y{bytes});
    if (bytes != 0) return use(X{bytes});
    use(R{});
}

void with_source(const isa::Operand& operand, auto use) {
    if (operand.kind == Kind::constant) return use(C{operand.term()});
    with_register(operand, use);
}

// A test of a constant is rare enough to share one handler for all types and kinds.
void with_subject(Emitter& out, const isa::Operand& operand, auto use) {
    if (operand.is_register()) return with_register(operand, use);
    use(out.source(operand));
}

// The operands of an operation that commutes are put in this order, so that fewer pairs occur.
inline int order_of(const isa::Operand& operand) {
    if (operand.kind == Kind::x) return operand.value == 0 ? 0 : 1;
    return operand.kind == Kind::y ? 2 : 3;
}

inline bool is_immediate(const isa::Operand& operand) {
    return operand.kind == Kind::constant && operand.term().is_immediate();
}

inline bool fits_i(const isa::Operand& operand) {
    return operand.kind == Kind::constant && operand.term().is_small();
}

inline I as_i(const isa::Operand& operand) { return {{operand.term()}}; }

// A register and a register or a small number get their own types; any other pair is two S.
void with_pair(Emitter& out, const isa::Operand& first, const isa::Operand& second, auto use) {
    if (!first.is_register() || !(second.is_register() || fits_i(second))) {
        const S a = out.source(first);
        return use(a, out.source(second));
    }
    with_register(first, [&](auto a) {
        if (fits_i(second)) return use(a, as_i(second));
        with_register(second, [&](auto b) { use(a, b); });
    });
}

void with_bool(bool value, auto use) {
    if (value) return use(std::true_type{});
    use(std::false_type{});
}

template <SlowPath Slow>
void general_form(Emitter& out, const LinkedInstruction& in) {
    out.emit(ops::General<Slow>{out.site(in)});
}

template <SlowPath Slow>
void general_form_with_frame(Emitter& out, const LinkedInstruction& in) {
    using Op = ops::GeneralWithFrame<Slow>;
    out.emit(Op{out.site(in), out.frame<Op>(in)});
}

using Selector = void(Emitter& out, const LinkedInstruction& in);

// arithmetic.cpp
Selector arithmetic;
// floats.cpp
Selector float_arithmetic;
// branches.cpp
Selector comparison, type_test, test_tuple, test_fun;
// switches.cpp
Selector switch_value, switch_arity;
// structures.cpp
Selector move, swap, cons, uncons, tuple, field, with_fields, closure;
// maps.cpp
Selector map_get, map_put, map_update;
// bitstrings.cpp
Selector bits, bits_open, bits_read, bits_skip, bits_match, bits_test, bits_tell, bits_seek;
// guards.cpp
Selector guard;
// calls.cpp
Selector call, call_import, call_fun, ret;

}  // namespace joist::select
