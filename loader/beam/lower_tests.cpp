// Comparisons, type tests and switches. A BEAM test jumps when it fails.
#include "loader/beam/lowering.hpp"

namespace joist::beam {
namespace {

std::optional<Opcode> failing_branch(Op op) {
    switch (op) {
    case Op::is_lt: return Opcode::if_ge;
    case Op::is_ge: return Opcode::if_lt;
    case Op::is_eq: return Opcode::if_ne;
    case Op::is_ne: return Opcode::if_eq;
    case Op::is_eq_exact: return Opcode::if_not_same;
    case Op::is_ne_exact: return Opcode::if_same;
    default: return std::nullopt;
    }
}

std::optional<TypeTest> tested_type(Op op) {
    switch (op) {
    case Op::is_integer: return TypeTest::integer;
    case Op::is_float: return TypeTest::flonum;
    case Op::is_number: return TypeTest::number;
    case Op::is_atom: return TypeTest::atom;
    case Op::is_boolean: return TypeTest::boolean;
    case Op::is_reference: return TypeTest::reference;
    case Op::is_function: return TypeTest::function;
    case Op::is_port: return TypeTest::port;
    case Op::is_pid: return TypeTest::pid;
    case Op::is_tuple: return TypeTest::tuple;
    case Op::is_map: return TypeTest::map;
    case Op::is_list: return TypeTest::list;
    case Op::is_nil: return TypeTest::nil;
    case Op::is_nonempty_list: return TypeTest::cons;
    case Op::is_binary: return TypeTest::binary;
    case Op::is_bitstr: return TypeTest::bitstring;
    default: return std::nullopt;
    }
}

}  // namespace

bool Lowering::lower_test(In in) {
    if (const std::optional<Opcode> branch = failing_branch(in.op)) {
        emit(*branch, {value(in[1]), value(in[2]), label(in[0])});
        return true;
    }
    if (const std::optional<TypeTest> test = tested_type(in.op)) {
        lower_type_test(in, *test);
        return true;
    }
    switch (in.op) {
    case Op::jump: emit(Opcode::jump, {label(in[0])}); break;
    case Op::is_function2:
        emit(Opcode::test_fun, {value(in[1]), value(in[2]), label(in[0])});
        break;
    case Op::test_arity:
    case Op::is_tagged_tuple:
        emit(Opcode::test_tuple, {value(in[1]), Operand::number(number(in[2])), label(in[0])});
        if (in.op == Op::test_arity) break;
        emit(Opcode::field, {scratch(), value(in[1]), Operand::number(0), {}});
        emit(Opcode::if_not_same, {scratch(), value(in[3]), label(in[0])});
        break;
    case Op::select_val: lower_switch(in, Opcode::switch_value); break;
    case Op::select_tuple_arity: lower_switch(in, Opcode::switch_arity); break;
    // No term is a native record, since none can be made.
    case Op::is_any_native_record:
    case Op::is_native_record:
    case Op::is_record_accessible:
    case Op::get_record_elements: emit(Opcode::jump, {label(in[0])}); break;
    case Op::get_record_field:
        if (label(in[0]).value == 0) raise_error("badrecord"_atom, value(in[1]));
        if (label(in[0]).value != 0) emit(Opcode::jump, {label(in[0])});
        break;
    case Op::put_record:
        throw LoweringError("native records are not implemented; use tuple records");
    default: return false;
    }
    return true;
}

// Joist's instructions check their operands themselves, so a test often merges with the next.
void Lowering::lower_type_test(In in, TypeTest test) {
    if (test == TypeTest::tuple) {
        const Instruction* sized = ahead(Op::test_arity);
        if (sized != nullptr && (*sized)[0] == in[0] && (*sized)[1] == in[1]) return;
        const Instruction* sizes = ahead(Op::select_tuple_arity);
        if (sizes != nullptr && (*sizes)[1] == in[0] && (*sizes)[0] == in[1]) return;
    }
    if (test == TypeTest::cons) {
        const std::size_t distance = ahead(Op::test_heap) != nullptr ? 2 : 1;
        for (const Op op : {Op::get_list, Op::get_hd, Op::get_tl}) {
            const Instruction* taken = ahead(op, distance);
            if (taken == nullptr || (*taken)[0] != in[1]) continue;

            at_ += distance;
            return lower_uncons(*taken, label(in[0]));
        }
    }
    emit(Opcode::test_type, {type_operand(test), value(in[1]), label(in[0])});
}

void Lowering::lower_switch(In in, Opcode opcode) {
    std::vector<Operand> operands{value(in[0]), label(in[1])};
    for (auto rest = groups(in, 2); !rest.empty(); rest = rest.subspan(2)) {
        operands.push_back(opcode == Opcode::switch_value ? value(rest[0])
                                                          : Operand::number(number(rest[0])));
        operands.push_back(label(rest[1]));
    }
    emit(opcode, std::move(operands));
}

}  // namespace joist::beam
