#include "loader/plan/tuple_proofs.hpp"

#include <algorithm>

namespace joist {
namespace {

using isa::Opcode;
using isa::Operand;

// What is known at one point: these registers hold tuples of at least these sizes.
class Known {
public:
    std::size_t size_of(const Operand& subject) const {
        const auto* found = std::ranges::find(facts_, subject, &Fact::subject);
        return found == facts_.end() ? 0 : found->size;
    }

    // When there is no room for another fact, the oldest is forgotten.
    void learn(const Operand& subject, std::size_t size) {
        if (!subject.is_register() || size <= size_of(subject)) return;
        forget(subject);
        std::shift_right(facts_.begin(), facts_.end(), 1);
        facts_[0] = {subject, size};
    }

    void forget(const Operand& subject) {
        for (Fact& fact : facts_) {
            if (fact.subject == subject) fact = {};
        }
    }

    void forget_x() {
        for (Fact& fact : facts_) {
            if (fact.subject.kind == Operand::Kind::x) fact = {};
        }
    }

private:
    struct Fact {
        Operand subject;
        std::size_t size = 0;
    };

    std::array<Fact, 4> facts_;
};

// The label operands that lead to one instruction.
struct Entries {
    std::uint32_t count = 0;
    Operand subject;  // for a case of switch_arity
    std::size_t size = 0;
};

std::vector<Entries> find_entries(const Image::Function& function) {
    std::vector<Entries> entries(function.code.size());
    for (const Image::Instruction& instruction : function.code) {
        const std::vector<Operand>& operands = instruction.operands;
        for (std::size_t i = 0; i < operands.size(); ++i) {
            if (operands[i].kind != Operand::Kind::label) continue;
            Entries& target = entries[operands[i].value];
            ++target.count;
            if (instruction.opcode == Opcode::switch_arity && i > 1) {
                target.subject = operands[0];
                target.size = operands[i - 1].value;
            }
        }
    }
    return entries;
}

void step(Known& known, const Image::Instruction& instruction) {
    const isa::InstructionInfo& info = isa::info(instruction.opcode);
    const std::vector<Operand>& operands = instruction.operands;
    if (instruction.opcode == Opcode::test_tuple) known.learn(operands[0], operands[1].value);
    if (instruction.opcode == Opcode::field) known.learn(operands[1], operands[2].value + 1);
    const std::size_t moved = instruction.opcode == Opcode::move ? known.size_of(operands[1]) : 0;
    for (std::size_t i = 0; i < info.operands.size(); ++i) {
        const isa::Role role = info.role(i);
        if (role == isa::Role::destination || role == isa::Role::exchanged)
            known.forget(operands[i]);
    }
    if (moved != 0) known.learn(operands[0], moved);
    if (info.has(isa::calls)) known.forget_x();
}

}  // namespace

std::vector<bool> prove_tuple_fields(const Image::Function& function) {
    const std::vector<Entries> entries = find_entries(function);
    std::vector<bool> proved(function.code.size());
    Known known;
    bool falls_in = true;
    for (std::size_t index = 0; index < function.code.size(); ++index) {
        const Entries& entry = entries[index];
        if (entry.count != 0 || !falls_in) known = {};
        if (entry.count == 1 && !falls_in) known.learn(entry.subject, entry.size);

        const Image::Instruction& instruction = function.code[index];
        proved[index] = instruction.opcode == Opcode::field &&
                        instruction.operands[2].value < known.size_of(instruction.operands[1]);
        step(known, instruction);
        falls_in = !isa::info(instruction.opcode).has(isa::ends_flow);
    }
    return proved;
}

}  // namespace joist
