#include "asm/lower/conditions.hpp"

#include "asm/syntax/test_syntax.hpp"
#include "vm/assert.hpp"

namespace joist::assembler {
namespace {

struct Branch {
    Opcode opcode;
    std::array<Operand, 2> operands;
    bool jumps_if_true = true;  // whether the instruction jumps when the condition holds
};

// NOLINTBEGIN(misc-no-recursion): expressions nest no deeper than max_nesting

// Emits the instructions that build the branch's operands.
Branch branch_for(ValueBuilder values, const Expression& condition) {
    const bool is_negated = condition.kind == Expression::Kind::negation;
    const Expression& test = is_negated ? condition.parts[0] : condition;
    if (!test.is_test()) {
        const Term wanted = is_negated ? "false"_atom : "true"_atom;
        return {Opcode::if_same, {values.operand(test), Operand::constant(wanted)}};
    }
    JOIST_ASSERT(test.kind != Expression::Kind::negation);
    const std::vector<Operand> sides = values.operands(test.parts);
    if (test.kind == Expression::Kind::comparison) {
        const Comparison& comparison = *find_comparison(test.name);
        const std::size_t first = comparison.is_mirrored ? 1 : 0;
        return {comparison.opcode, {sides[first], sides[1 - first]}, !is_negated};
    }
    if (sides.size() == 2) return {Opcode::test_fun, {sides[0], sides[1]}, is_negated};
    return {Opcode::if_type, {Operand::number(test.value.size_value()), sides[0]}, !is_negated};
}

void emit_branch(ValueBuilder values, const Expression& condition, bool outcome, Operand target) {
    FunctionBuilder& out = values.builder();
    const auto [opcode, operands, jumps_if_true] = branch_for(values, condition);
    const std::optional<Opcode> direct = outcome == jumps_if_true ? opcode : opposite(opcode);
    if (direct) return out.emit(*direct, {operands[0], operands[1], target});
    const Operand past = out.new_label();
    out.emit(opcode, {operands[0], operands[1], past});
    out.emit(Opcode::jump, {target});
    out.place(past);
}

Expression read_condition(Line& line) {
    Expression condition = line.parser.value();
    if (condition.is_test()) return condition;
    const Token& next = line.reader.peek();
    const bool may_be_boolean = condition.kind == Expression::Kind::name ||
                                (condition.is_constant() && is_boolean(condition.value));
    if (may_be_boolean && (next.kind != Token::Kind::symbol || next.is(",") || next.is("->"))) {
        return condition;
    }
    throw line.reader.unexpected("a comparison, such as `<` or `=:=`",
                                 next.is("=") ? "write `=:=`, or `==`" : "");
}

}  // namespace

void build_boolean(ValueBuilder values, Operand destination, const Expression& test) {
    FunctionBuilder& out = values.builder();
    const Operand fails = out.new_label();
    const Operand done = out.new_label();
    emit_branch(values, test, false, fails);
    out.emit(Opcode::move, {destination, Operand::constant("true"_atom)});
    out.emit(Opcode::jump, {done});
    out.place(fails);
    out.emit(Opcode::move, {destination, Operand::constant("false"_atom)});
    out.place(done);
}

// NOLINTEND(misc-no-recursion)

std::vector<Expression> read_conditions(Line& line) {
    std::vector<Expression> conditions;
    do {
        conditions.push_back(read_condition(line));
    } while (line.reader.accept(","));
    return conditions;
}

void jump_if(ValueBuilder values, std::span<const Expression> conditions, bool outcome,
             Operand target) {
    JOIST_ASSERT(!conditions.empty());
    const Operand fails = outcome ? values.builder().new_label() : target;
    for (const Expression& condition : conditions.first(conditions.size() - 1)) {
        emit_branch(values, condition, false, fails);
    }
    emit_branch(values, conditions.back(), outcome, target);
    if (outcome) values.builder().place(fails);
}

}  // namespace joist::assembler
