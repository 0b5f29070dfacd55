#include "tools/debugger/function_names.hpp"

#include <algorithm>
#include <set>

namespace joist::debugger {

FunctionNames::FunctionNames(const Image::Function& source, const FunctionFacts& facts,
                             assembler::DebugInfo::Function info)
    : source_(source), facts_(facts), info_(std::move(info)), expiring_(source.code.size() + 1) {}

std::span<const NamedRegister> FunctionNames::at(Position position) const {
    if (!has_any()) return {};
    return position == function_entry
               ? info_.registers.parameters
               : info_.registers.instructions[static_cast<std::size_t>(position)];
}

std::span<const NamedRegister> FunctionNames::expiring_after(Position position) {
    auto& known = expiring_[position == function_entry ? source_.code.size()
                                                       : static_cast<std::size_t>(position)];
    if (!known) known = find_expiring(position);
    return *known;
}

// No X register lasts through a call.
bool FunctionNames::holds(const std::string& name, std::size_t index) const {
    const bool calls = isa::info(source_.code[index].opcode).has(isa::calls);
    return std::ranges::any_of(at(static_cast<Position>(index)), [&](const NamedRegister& named) {
        return named.name == name && is_live(facts_, named.home, index) &&
               !(calls && named.home.kind == isa::Operand::Kind::x);
    });
}

// Follows every path from the position as far as the first instruction of another line.
std::vector<NamedRegister> FunctionNames::find_expiring(Position position) const {
    const auto first = static_cast<std::size_t>(std::max(position, 0));
    const Image::Location line = position == function_entry ? head() : source_.code[first].location;
    std::set<std::size_t> reached{first};
    for (std::vector pending{first}; !pending.empty();) {
        const std::size_t index = pending.back();
        pending.pop_back();
        const Image::Instruction& instruction = source_.code[index];
        if (instruction.location != line && can_stop_before(source_, index, false)) continue;
        const auto follow = [&](std::size_t next) {
            if (reached.insert(next).second) pending.push_back(next);
        };
        if (!isa::info(instruction.opcode).has(isa::ends_flow)) follow(index + 1);
        if (const auto handler = facts_.instructions[index].handler) follow(*handler);
        for (const isa::Operand& operand : instruction.operands) {
            const bool is_jump = operand.kind == isa::Operand::Kind::label &&
                                 instruction.opcode != isa::Opcode::try_begin;
            if (is_jump) follow(operand.value);
        }
    }
    std::vector<NamedRegister> expiring;
    for (const NamedRegister& named : at(position)) {
        const auto is_held = [&](std::size_t index) { return holds(named.name, index); };
        if (!std::ranges::all_of(reached, is_held)) expiring.push_back(named);
    }
    return expiring;
}

}  // namespace joist::debugger
