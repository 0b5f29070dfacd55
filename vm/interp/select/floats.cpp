#include "vm/interp/ops/floats.hpp"

#include "vm/interp/select/kinds.hpp"

namespace joist::select {
namespace {

bool is_unboxed(const LinkedInstruction& in, std::size_t position) {
    return (in.hints.unboxed >> position & 1) != 0;
}

void with_number(Emitter& out, const LinkedInstruction& in, std::size_t position, auto use) {
    const auto bytes = static_cast<std::uint16_t>(in[position].value * sizeof(Term));
    if (is_unboxed(in, position)) return use(ops::F{bytes});
    if (in[position].kind == Kind::x && bytes != 0) return use(ops::Boxed<X>{{bytes}});
    if (in[position].kind == Kind::y) return use(ops::Boxed<Y>{{bytes}});
    use(ops::Boxed<S>{out.source(in[position])});
}

void with_result(const LinkedInstruction& in, auto use) {
    if (is_unboxed(in, 0))
        return use(ops::F{static_cast<std::uint16_t>(in[0].value * sizeof(Term))});
    with_register(in[0], [&]<class D>(D d) { use(ops::Boxed<D>{d}); });
}

template <bool Negates>
void of_one(Emitter& out, const LinkedInstruction& in) {
    with_number(out, in, 1, [&]<class A>(A a) {
        with_result(in, [&]<class D>(D d) {
            out.emit(ops::FloatMove<Negates, D, A>{{out.site(in), in.hints.unboxed}, d, a});
        });
    });
}

template <class Operator, bool Commutes = false>
void of_two(Emitter& out, const LinkedInstruction& in) {
    const auto order = [&in](std::size_t position) {
        return is_unboxed(in, position) ? -1 : order_of(in[position]);
    };
    const bool swaps = Commutes && order(2) < order(1);
    with_number(out, in, swaps ? 2 : 1, [&]<class A>(A a) {
        with_number(out, in, swaps ? 1 : 2, [&]<class B>(B b) {
            with_result(in, [&]<class D>(D d) {
                out.emit(ops::FloatArithmetic<Operator, D, A, B>{
                    {out.site(in), in.hints.unboxed}, d, a, b});
            });
        });
    });
}

}  // namespace

void float_arithmetic(Emitter& out, const LinkedInstruction& in) {
    using isa::Opcode;
    switch (in.site.opcode) {
    case Opcode::add: return of_two<ops::Plus, true>(out, in);
    case Opcode::sub: return of_two<ops::Minus>(out, in);
    case Opcode::fdiv: return of_two<ops::Divide>(out, in);
    case Opcode::neg: return of_one<true>(out, in);
    case Opcode::move: return of_one<false>(out, in);
    default: break;
    }
    const bool converts =
        !in[2].is_register() && in[2].term().is_float() && in[2].term().float_value() == 1;
    converts ? of_one<false>(out, in) : of_two<ops::Times, true>(out, in);
}

}  // namespace joist::select
