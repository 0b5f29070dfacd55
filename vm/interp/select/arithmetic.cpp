#include "vm/interp/ops/arithmetic.hpp"

#include "vm/interp/select/kinds.hpp"

namespace joist::select {
namespace {

template <class Operator, class A, class B>
void emit_operator(Emitter& out, const LinkedInstruction& in, A a, B b) {
    with_register(in[0], [&]<class D>(D d) {
        out.emit(ops::Arithmetic<Operator, D, A, B>{out.site(in), d, a, b});
    });
}

// A handler for every kind of operand.
template <class Operator, bool Commutes = false>
void frequent(Emitter& out, const LinkedInstruction& in) {
    const bool swaps = Commutes && order_of(in[2]) < order_of(in[1]);
    with_pair(out, in[swaps ? 2 : 1], in[swaps ? 1 : 2],
              [&](auto a, auto b) { emit_operator<Operator>(out, in, a, b); });
}

template <class Operator>
void occasional(Emitter& out, const LinkedInstruction& in) {
    if (in[1].is_register() && fits_i(in[2])) {
        return with_register(in[1],
                             [&](auto a) { emit_operator<Operator>(out, in, a, as_i(in[2])); });
    }
    const S a = out.source(in[1]);
    emit_operator<Operator>(out, in, a, out.source(in[2]));
}

}  // namespace

void arithmetic(Emitter& out, const LinkedInstruction& in) {
    using isa::Opcode;
    switch (in.site.opcode) {
    case Opcode::add: return frequent<ops::Plus, true>(out, in);
    case Opcode::sub: return frequent<ops::Minus>(out, in);
    case Opcode::mul: return frequent<ops::Times, true>(out, in);
    case Opcode::fdiv: return occasional<ops::Divide>(out, in);
    case Opcode::div: return occasional<ops::Quotient>(out, in);
    case Opcode::rem: return frequent<ops::Remainder>(out, in);
    case Opcode::band: return frequent<ops::And, true>(out, in);
    case Opcode::bor: return occasional<ops::Or>(out, in);
    case Opcode::bxor: return frequent<ops::Xor, true>(out, in);
    case Opcode::bsl: return occasional<ops::ShiftLeft>(out, in);
    case Opcode::bsr: return occasional<ops::ShiftRight>(out, in);
    default: return general_form<general::arithmetic>(out, in);
    }
}

}  // namespace joist::select
