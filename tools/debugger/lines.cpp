#include "tools/debugger/lines.hpp"

namespace joist::debugger {
namespace {

// The Erlang compiler gives a line only to what can raise an exception. Any other instruction has
// the line of the one before it, which may be in another clause.
bool has_line_in_erlang(const Image::Instruction& instruction) {
    using enum isa::Opcode;
    const isa::Opcode opcode = instruction.opcode;
    const isa::InstructionInfo& info = isa::info(opcode);
    if (opcode == send || (info.has(isa::calls) && opcode != tail)) return true;
    const bool computes = (opcode >= add && opcode <= bnot) || opcode == guard || opcode == bits ||
                          opcode == map_update;
    return computes &&
           instruction.operands[info.operands.size() - 1].kind == isa::Operand::Kind::absent;
}

// The jump that ends a clause or a block has the line on which that began.
bool closes_block(const Image::Function& function, std::size_t jump) {
    if (jump == 0) return false;
    const Image::Instruction& before = function.code[jump - 1];
    const Image::Location& own = function.code[jump].location;
    return before.opcode == isa::Opcode::try_end ||
           (before.location.file == own.file && before.location.line > own.line);
}

}  // namespace

bool can_stop_before(const Image::Function& function, std::size_t index, bool is_erlang) {
    const Image::Instruction& instruction = function.code[index];
    if (instruction.location.line == 0) return false;
    if (is_erlang) return has_line_in_erlang(instruction);
    switch (instruction.opcode) {
    case isa::Opcode::try_end:
    case isa::Opcode::caught:
    case isa::Opcode::pass:
    case isa::Opcode::wait: return false;
    case isa::Opcode::jump: return !closes_block(function, index);
    default: return true;
    }
}

bool is_live(const FunctionFacts& facts, const isa::Operand& home, std::size_t index) {
    const std::span<const std::uint64_t> set =
        home.kind == isa::Operand::Kind::x ? facts.live_x(index) : facts.live_y(index);
    return home.value / 64 < set.size() && (set[home.value / 64] >> home.value % 64 & 1) != 0;
}

std::uint64_t fingerprint(const Image::Function& function) {
    std::uint64_t hash = function.arity;
    const auto mix = [&hash](std::uint64_t value) { hash = (hash ^ value) * 0x100000001b3; };
    for (const Image::Instruction& instruction : function.code) {
        mix(static_cast<std::uint64_t>(instruction.opcode));
        mix(instruction.location.line);
        for (const isa::Operand& operand : instruction.operands) {
            mix(static_cast<std::uint64_t>(operand.kind));
            if (operand.is_register()) mix(operand.value);
        }
    }
    return hash;
}

}  // namespace joist::debugger
