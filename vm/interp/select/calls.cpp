#include "vm/interp/ops/floats.hpp"
#include "vm/interp/select/kinds.hpp"

namespace joist::select {
namespace {

bool is_tail(const LinkedInstruction& in) { return isa::info(in.site.opcode).has(isa::ends_flow); }

}  // namespace

void call(Emitter& out, const LinkedInstruction& in) {
    static_assert(offsetof(ops::Call, entry) == 0 && offsetof(ops::Tail, entry) == 0);
    out.note_local_call(*address_in<Function>(in[0]));
    if (is_tail(in)) return out.emit(ops::Tail{nullptr});
    out.emit(ops::Call{nullptr, out.frame<ops::Call>(in)});
}

void call_import(Emitter& out, const LinkedInstruction& in) {
    const auto* target = address_in<Export>(in[0]);
    if (const Native* native = target->native.load(std::memory_order_relaxed)) {
        const ops::CallNative op{out.site(in), native, out.frame<ops::CallNative>(in)};
        const auto is = [target](Term module, Term name, std::uint32_t arity) {
            return target->module == module && target->name == name && target->arity == arity;
        };
        if (is("erlang"_atom, "setelement"_atom, 3)) {
            out.emit(ops::SetElement{op});
        } else if (is("math"_atom, "sqrt"_atom, 1)) {
            out.emit(ops::SquareRoot{op});
        } else {
            out.emit(op);
        }
        if (is_tail(in)) out.emit(ops::Return<R>{});
    } else if (is_tail(in)) {
        out.emit(ops::TailExport{target});
    } else {
        out.emit(ops::CallExport{target, out.frame<ops::CallExport>(in)});
    }
}

void call_fun(Emitter& out, const LinkedInstruction& in) {
    with_bool(is_tail(in), [&](auto tail) {
        with_source(in[0], [&]<class A>(A a) {
            using Op = ops::CallFun<tail, A>;
            const auto arity = static_cast<std::uint32_t>(in[1].value);
            out.emit(Op{out.site(in), arity, a, out.frame<Op>(in)});
        });
    });
}

void ret(Emitter& out, const LinkedInstruction& in) {
    with_source(in[0], [&]<class A>(A a) { out.emit(ops::Return<A>{a}); });
}

}  // namespace joist::select
