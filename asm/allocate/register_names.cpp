#include "asm/allocate/register_names.hpp"

#include <algorithm>

namespace joist::assembler {

RegisterNamer::RegisterNamer(IrFunction& ir) : is_target_(ir.origins.size()) {
    for (std::size_t i = 0; i < ir.origins.size(); ++i) {
        ir.origins[i].position = i;
        const std::vector<isa::Operand>& operands = ir.function.code[i].operands;
        for (const isa::Operand& operand : operands) {
            if (operand.kind == isa::Operand::Kind::label) is_target_[operand.value] = true;
        }
        if (i < ir.parameter_moves)
            parameters_.emplace_back(operands[0].value - first_virtual, operands[1]);
    }
}

RegisterNames RegisterNamer::names(const IrFunction& ir,
                                   const std::vector<LiveRange>& ranges) const {
    RegisterNames result;
    for (const auto& [range, argument] : parameters_) {
        if (!ranges[range].name.empty())
            result.parameters.push_back({std::string(ranges[range].name), argument});
    }
    std::vector<std::vector<const LiveRange*>> live(is_target_.size());
    for (const LiveRange& range : ranges) {
        if (range.name.empty()) continue;
        for (const Interval& interval : range.intervals) {
            for (std::size_t at = (interval.first + 1) / 2; 2 * at <= interval.last; ++at)
                live[at].push_back(&range);
        }
    }
    // A dropped instruction changes no register. So a name that was last read by one, as an
    // argument often is, is still in its home at the next instruction that is kept.
    std::size_t earliest = 0;
    for (const IrFunction::Origin& origin : ir.origins) {
        std::vector<NamedRegister>& named = result.instructions.emplace_back();
        for (std::size_t at = origin.position;; --at) {
            for (const LiveRange* range : live[at]) {
                if (std::ranges::count(named, range->name, &NamedRegister::name) == 0)
                    named.push_back({std::string(range->name), range->home});
            }
            if (at == earliest || is_target_[at]) break;
        }
        earliest = origin.position + 1;
    }
    return result;
}

}  // namespace joist::assembler
