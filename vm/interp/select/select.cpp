#include "vm/interp/select/select.hpp"

#include "vm/interp/ops/branches.hpp"
#include "vm/interp/ops/messages.hpp"
#include "vm/interp/select/kinds.hpp"
#include "vm/native_api/registry.hpp"

namespace joist {
namespace {

using namespace select;

template <SlowPath Slow>
void wait_then_jump(Emitter& out, const LinkedInstruction& in) {
    general_form_with_frame<Slow>(out, in);
    out.emit(ops::Jump{out.label(in.site.operands().back())});
}

void self(Emitter& out, const LinkedInstruction& in) {
    with_register(in[0], [&]<class D>(D d) { out.emit(ops::Self<D>{d}); });
}

void peek(Emitter& out, const LinkedInstruction& in) {
    with_register(in[0], [&]<class D>(D d) { out.emit(ops::Peek<D>{out.site(in), d}); });
}

}  // namespace

void select_instruction(Emitter& out, const LinkedInstruction& in) {
    using enum isa::Opcode;
    if (in.hints.is_float) return select::float_arithmetic(out, in);
    switch (in.site.opcode) {
    case move: return select::move(out, in);
    case swap: return select::swap(out, in);
    case add:
    case sub:
    case mul:
    case fdiv:
    case div:
    case rem:
    case band:
    case bor:
    case bxor:
    case bsl:
    case bsr:
    case neg:
    case bnot: return select::arithmetic(out, in);
    case jump: return out.emit(ops::Jump{out.label(in[0])});
    case if_lt:
    case if_ge:
    case if_eq:
    case if_ne:
    case if_same:
    case if_not_same: return select::comparison(out, in);
    case if_type:
    case test_type: return select::type_test(out, in);
    case test_tuple: return select::test_tuple(out, in);
    case test_fun: return select::test_fun(out, in);
    case switch_value: return select::switch_value(out, in);
    case switch_arity: return select::switch_arity(out, in);
    case cons: return select::cons(out, in);
    case uncons: return select::uncons(out, in);
    case tuple: return select::tuple(out, in);
    case field: return select::field(out, in);
    case with_fields: return select::with_fields(out, in);
    case map_get: return select::map_get(out, in);
    case map_put: return select::map_put(out, in);
    case map_update: return select::map_update(out, in);
    case bits: return select::bits(out, in);
    case format: return general_form<general::format>(out, in);
    case bits_open: return select::bits_open(out, in);
    case bits_read: return select::bits_read(out, in);
    case bits_skip: return select::bits_skip(out, in);
    case bits_match: return select::bits_match(out, in);
    case bits_test: return select::bits_test(out, in);
    case bits_rest: return general_form<general::bits_rest>(out, in);
    case bits_tell: return select::bits_tell(out, in);
    case bits_seek: return select::bits_seek(out, in);
    case closure: return select::closure(out, in);
    case call:
    case tail: return select::call(out, in);
    case call_import:
    case tail_import: return select::call_import(out, in);
    case call_fun:
    case tail_fun: return select::call_fun(out, in);
    case call_named:
    case tail_named: return general_form_with_frame<general::call_named>(out, in);
    case ret: return select::ret(out, in);
    case guard: return select::guard(out, in);
    case try_begin:
    case try_end: return;
    // Never run: an exception goes on from its end, and needs only its site and frame.
    case caught: return general_form_with_frame<general::loop>(out, in);
    case raise:
    case reraise: return general_form<general::raise>(out, in);
    case no_clause: return general_form<general::no_clause>(out, in);
    case self: return joist::self(out, in);
    case send: return general_form<general::send>(out, in);
    case start:
    case start_link: return general_form<general::start>(out, in);
    case peek: return joist::peek(out, in);
    case take: return out.emit(ops::Bare<general::take>{});
    case pass: return out.emit(ops::Bare<general::pass>{});
    case pass_older: return general_form<general::pass_older>(out, in);
    case wait: return wait_then_jump<general::wait>(out, in);
    case wait_for: return wait_then_jump<general::wait_for>(out, in);
    }
}

// An uncaught exception ends the process, so a `raise` counts too.
void select_switch_point(Emitter& out, const LinkedInstruction& in) {
    using enum isa::Opcode;
    const isa::Opcode opcode = in.site.opcode;
    const Native* native = opcode == call_import || opcode == tail_import
                               ? address_in<Export>(in[0])->native.load(std::memory_order_relaxed)
                               : nullptr;
    const bool is_shared = opcode == send || opcode == start || opcode == start_link ||
                           opcode == raise || (native != nullptr && is_on_shared_state(*native));
    if (opcode == peek || (is_shared && !in.site.in_receive))
        general_form_with_frame<general::switch_point>(out, in);
}

void select_loop(Emitter& out, const LinkedInstruction& in) {
    out.emit(ops::Loop{out.site(in), out.label(in[0]), out.frame<ops::Loop>(in)});
    out.emit(ops::Jump{out.label(in[0])});
}

void select_frame_reservation(Emitter& out, const LinkedInstruction& in) {
    general_form<general::reserve_frame>(out, in);
}

}  // namespace joist
