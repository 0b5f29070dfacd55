#include "tools/load/plan/value_tracer.hpp"

#include <tuple>
#include <utility>

namespace joist::load {
namespace {

using isa::Opcode;
using isa::Operand;

// Where the value that the register has after the instruction was before it. Empty if the
// instruction makes the value.
std::optional<Operand> source_of(const Image::Instruction& instruction, Operand wanted) {
    const isa::InstructionInfo& info = isa::info(instruction.opcode);
    const std::vector<Operand>& operands = instruction.operands;
    // A handler may see a value from any moment of its `try`.
    if (instruction.opcode == Opcode::caught) return std::nullopt;
    if (info.has(isa::calls) && wanted.kind == Operand::Kind::x) return std::nullopt;
    if (instruction.opcode == Opcode::move && operands[0] == wanted) return operands[1];
    if (instruction.opcode == Opcode::swap)
        return wanted == operands[0] ? operands[1] : wanted == operands[1] ? operands[0] : wanted;
    for (std::size_t i = 0; i < info.destinations(); ++i) {
        if (operands[i] == wanted) return std::nullopt;
    }
    return wanted;
}

}  // namespace

ValueTracer::ValueTracer(const Image& image, std::set<std::uint32_t> entries)
    : image_(image), entries_(std::move(entries)) {
    entries_.insert(image.exports.begin(), image.exports.end());
    for (Site site{0, 0}; site.function < image.functions.size(); ++site.function) {
        site.instruction = 0;
        for (const Image::Instruction& instruction : image.functions[site.function].code) {
            const bool is_call =
                instruction.opcode == Opcode::call || instruction.opcode == Opcode::tail;
            for (const Operand& operand : instruction.operands) {
                const auto index = static_cast<std::uint32_t>(operand.value);
                if (operand.kind == Operand::Kind::label)
                    jumps_.emplace(Site{site.function, index}, site);
                if (operand.kind != Operand::Kind::function) continue;
                if (is_call) {
                    callers_.emplace(index, site);
                } else {
                    entries_.insert(index);
                }
            }
            ++site.instruction;
        }
    }
}

std::optional<std::vector<Term>> ValueTracer::values_at(Site site, Operand operand) const {
    // Past this many steps it gives up, so that a huge module does not delay its test.
    constexpr std::size_t most_steps = 20'000;
    std::vector<Term> values;
    std::vector<std::pair<Site, Operand>> pending{{site, operand}};
    std::set<std::tuple<Site, Operand::Kind, std::uint64_t>> seen;
    while (!pending.empty()) {
        const Site at = pending.back().first;
        const Operand wanted = pending.back().second;
        pending.pop_back();
        if (!seen.emplace(at, wanted.kind, wanted.value).second) continue;
        if (wanted.kind == Operand::Kind::constant) {
            values.push_back(wanted.term());
            continue;
        }
        if (seen.size() > most_steps) return std::nullopt;
        // An instruction that jumps has written nothing.
        for (auto [jump, end] = jumps_.equal_range(at); jump != end; ++jump)
            pending.emplace_back(jump->second, wanted);
        if (at.instruction == 0) {
            if (entries_.contains(at.function)) return std::nullopt;
            for (auto [call, end] = callers_.equal_range(at.function); call != end; ++call)
                pending.emplace_back(call->second, wanted);
            continue;
        }
        const Image::Instruction& before = image_.functions[at.function].code[at.instruction - 1];
        if (isa::info(before.opcode).has(isa::ends_flow)) continue;
        const std::optional<Operand> source = source_of(before, wanted);
        if (!source) return std::nullopt;
        pending.emplace_back(Site{at.function, at.instruction - 1}, *source);
    }
    return values;
}

}  // namespace joist::load
