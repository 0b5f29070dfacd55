#include "loader/plan/link_plan.hpp"

#include "loader/plan/tuple_proofs.hpp"
#include "vm/assert.hpp"
#include "vm/term/map.hpp"

namespace joist {

using isa::Opcode;
using isa::Operand;

LinkPlan::LinkPlan(const Image::Function& function, const FunctionFacts& facts,
                   LiteralPool& literals, bool keeps_moves)
    : code_(function.code), facts_(facts), steps_(function.code.size()) {
    JOIST_ASSERT(facts.fit(function));
    for (const Image::Instruction& instruction : code_) {
        for (const Operand& operand : instruction.operands) {
            if (operand.kind == Operand::Kind::label) steps_[operand.value].is_target = true;
        }
    }
    const std::vector<bool> proved = prove_tuple_fields(function);
    for (std::size_t index = 0; index < code_.size(); ++index) {
        steps_[index].instruction = index;
        if (!facts.instructions[index].reachable) continue;
        steps_[index].hints.is_proved = proved[index];
        switch (code_[index].opcode) {
        case Opcode::test_tuple: join_record_test(index); break;
        case Opcode::map_put: find_map_shape(index, literals); break;
        case Opcode::switch_value:
        case Opcode::switch_arity: find_falling_case(index); break;
        default: break;
        }
    }
    plan_floats();
    if (!keeps_moves) plan_moves();
}

bool LinkPlan::is_live(const Operand& place, std::size_t index) const {
    JOIST_ASSERT(place.is_register());
    const auto set = place.kind == Operand::Kind::x ? facts_.live_x(index) : facts_.live_y(index);
    JOIST_ASSERT(place.value / 64 < set.size());
    return (set[place.value / 64] >> place.value % 64 & 1) != 0;
}

bool LinkPlan::follows(std::size_t index, Opcode opcode) const {
    return index < code_.size() && code_[index].opcode == opcode && !steps_[index].is_target;
}

// Joins the three instructions that test for a record: a test of a tuple's size, the read of its
// first element, and a comparison of that element, which nothing else may read.
void LinkPlan::join_record_test(std::size_t index) {
    if (!follows(index + 1, Opcode::field) || !follows(index + 2, Opcode::if_not_same)) return;
    const std::vector<Operand>& test = code_[index].operands;
    const std::vector<Operand>& field = code_[index + 1].operands;
    const std::vector<Operand>& tag = code_[index + 2].operands;
    const bool is_record = test[0].is_register() && test[1].value != 0 && field[1] == test[0] &&
                           field[2].value == 0 && tag[0] == field[0] &&
                           tag[1].kind == Operand::Kind::constant && tag[1].term().is_immediate() &&
                           tag[2] == test[2];
    if (!is_record || is_live(field[0], index + 3) || is_live(field[0], test[2].value)) return;
    steps_[index].hints.known = tag[1].term();
    steps_[index + 1].is_absorbed = steps_[index + 2].is_absorbed = true;
}

void LinkPlan::find_map_shape(std::size_t index, LiteralPool& literals) {
    const std::vector<Operand>& operands = code_[index].operands;
    if (operands[1].is_register() || !operands[1].term().is(Box::flat_map)) return;
    std::vector<map::Entry> entries = map::entries(operands[1].term());
    for (std::size_t i = 3; i < operands.size(); i += 2) {
        if (operands[i].is_register() || entries.size() == map::max_flat_size) return;
        entries.push_back({operands[i].term(), Term::nil()});
    }
    steps_[index].hints.known = literals.seal(map::from_entries(literals.arena(), entries));
}

void LinkPlan::find_falling_case(std::size_t index) {
    std::size_t next = index + 1;
    while (next < code_.size() && !facts_.instructions[next].reachable) ++next;
    const std::vector<Operand>& operands = code_[index].operands;
    const auto found = std::ranges::find(operands, Operand::label(next));
    if (found != operands.end())
        steps_[index].hints.falls_to = static_cast<std::uint32_t>(found - operands.begin());
}

}  // namespace joist
