// Exceptions and messages.
#include "loader/beam/lowering.hpp"

namespace joist::beam {
namespace {

constexpr Operand x0 = Operand::x(0);
constexpr Operand x1 = Operand::x(1);
constexpr Operand x2 = Operand::x(2);

}  // namespace

bool Lowering::lower_exception(In in) {
    switch (in.op) {
    case Op::try_begin: emit(Opcode::try_begin, {landing_pad_of(in[1])}); break;
    case Op::try_end: emit(Opcode::try_end, {}); break;
    case Op::try_case:
        // After a call that will not return, the compiler may jump anywhere, even here.
        raise_badarg();
        add_landing_pads();
        emit(Opcode::caught, {x0, x1, x2});
        if (traces_hold_class_) emit(Opcode::tuple, {x2, x0, x2});
        break;
    case Op::catch_begin: lower_catch(in); break;
    case Op::catch_end:
        emit(Opcode::try_end, {});
        add_landing_pads();
        break;
    case Op::build_stacktrace:
        if (traces_hold_class_) emit(Opcode::field, {x0, x0, Operand::number(1), {}});
        break;
    case Op::raise:
        emit(Opcode::field, {scratch(0), value(in[0]), Operand::number(0), {}});
        emit(Opcode::field, {scratch(1), value(in[0]), Operand::number(1), {}});
        emit(Opcode::reraise, {scratch(0), value(in[1]), scratch(1)});
        break;
    case Op::raw_raise: {
        // Where it knows that nobody reads the trace, the compiler passes an atom for it.
        const Operand has_trace = new_label();
        if (traces_hold_class_) {
            const Operand bare = new_label();
            emit(Opcode::field, {x2, x2, Operand::number(1), bare});
            out_.add_label(bare);
        }
        emit(Opcode::if_type, {type_operand(TypeTest::list), x2, has_trace});
        emit(Opcode::move, {x2, constant(Term::nil())});
        out_.add_label(has_trace);
        call_import({"erlang"_atom, "raise"_atom, 3}, false);
        break;
    }
    case Op::badmatch: raise_error("badmatch"_atom, value(in[0])); break;
    case Op::case_end: raise_error("case_clause"_atom, value(in[0])); break;
    case Op::try_case_end: raise_error("try_clause"_atom, value(in[0])); break;
    case Op::badrecord: raise_error("badrecord"_atom, value(in[0])); break;
    case Op::if_end:
        emit(Opcode::raise, {constant("error"_atom), constant("if_clause"_atom)});
        break;
    default: return false;
    }
    return true;
}

void Lowering::raise_error(Term tag, Operand culprit) {
    emit(Opcode::tuple, {scratch(), constant(tag), culprit});
    emit(Opcode::raise, {constant("error"_atom), scratch()});
}

// The label of a `catch` leads to its `catch_end`, which the usual path passes too. The handler
// makes the value of the expression, and joins that path just afterwards.
void Lowering::lower_catch(In in) {
    const Operand handler = new_label();
    emit(Opcode::try_begin, {handler});
    out_.out_of_line([&] {
        const Operand wrap = new_label();
        const Operand join = landing_pad_of(in[1]);
        out_.add_label(handler);
        emit(Opcode::caught, {x1, x0, x2});
        emit(Opcode::if_same, {x1, constant("throw"_atom), join});
        emit(Opcode::if_same, {x1, constant("exit"_atom), wrap});
        emit(Opcode::tuple, {x0, x0, x2});
        out_.add_label(wrap);
        emit(Opcode::tuple, {x0, constant("EXIT"_atom), x0});
        emit(Opcode::jump, {join});
    });
}

Operand Lowering::landing_pad_of(const Arg& target) {
    return landing_pads_.try_emplace(label(target).value, new_label()).first->second;
}

// Places the landing pads of the labels that lead to the instruction being lowered.
void Lowering::add_landing_pads() {
    for (std::size_t before = at_; before > 0 && is_marker(body_[--before].op);) {
        if (body_[before].op == Op::label)
            out_.add_label(landing_pad_of({Arg::Kind::label, body_[before][0].value}));
    }
}

bool Lowering::lower_receive(In in) {
    switch (in.op) {
    case Op::send:
        emit(Opcode::send, {x0, x1});
        emit(Opcode::move, {x0, x1});
        break;
    case Op::loop_rec: emit(Opcode::peek, {value(in[1]), label(in[0])}); break;
    case Op::remove_message: emit(Opcode::take, {}); break;
    case Op::loop_rec_end: emit(Opcode::pass, {label(in[0])}); break;
    case Op::wait: emit(Opcode::wait, {label(in[0])}); break;
    case Op::wait_timeout:
        emit(Opcode::wait_for, {value(in[1]), label(in[0])});
        if (ahead(Op::timeout) != nullptr) ++at_;
        break;
    // By itself it is `after 0`, which never goes to its label.
    case Op::timeout: emit(Opcode::wait_for, {constant(Term::small(0)), label_of_badarg()}); break;
    // Making a reference is what marks the mailbox.
    case Op::recv_marker_use: emit(Opcode::pass_older, {value(in[0])}); break;
    case Op::recv_marker_reserve: emit(Opcode::move, {value(in[0]), constant(Term::nil())}); break;
    case Op::recv_marker_bind:
    case Op::recv_marker_clear:
    case Op::recv_mark:
    case Op::recv_set: break;
    default: return false;
    }
    return true;
}

}  // namespace joist::beam
