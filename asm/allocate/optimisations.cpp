#include "asm/allocate/optimisations.hpp"

#include <algorithm>
#include <map>

namespace joist::assembler {
namespace {

using isa::Opcode;
using isa::Operand;
using Code = std::vector<Image::Instruction>;

bool is_label(const Operand& operand) { return operand.kind == Operand::Kind::label; }
bool ends_flow(const Image::Instruction& instruction) {
    return isa::info(instruction.opcode).has(isa::ends_flow);
}

// How many label operands lead to each instruction.
std::vector<std::uint32_t> count_arrivals(const Code& code) {
    std::vector<std::uint32_t> arrivals(code.size());
    for (const Image::Instruction& instruction : code) {
        for (const Operand& operand : instruction.operands) {
            if (is_label(operand)) ++arrivals[operand.value];
        }
    }
    return arrivals;
}

// If only one branch leads to `first`, and the code from there leaves the function without a branch
// or a call that returns, gives the index just past that code.
std::optional<std::size_t> end_of_exit(const Code& code, const std::vector<std::uint32_t>& arrivals,
                                       std::size_t first) {
    if (arrivals[first] != 1 || !ends_flow(code[first - 1])) return std::nullopt;
    for (std::size_t i = first; i == first || arrivals[i] == 0; ++i) {
        if (std::ranges::any_of(code[i].operands, is_label)) break;
        if (ends_flow(code[i])) return i + 1;
        if (isa::info(code[i].opcode).has(isa::calls)) break;
    }
    return std::nullopt;
}

struct Range {
    std::size_t first;
    std::size_t end;
};

// The function's opening tests, and then each exit that they lead to. Empty if there is none.
std::vector<Range> find_early_part(const IrFunction& ir) {
    const Code& code = ir.function.code;
    const std::vector<std::uint32_t> arrivals = count_arrivals(code);
    std::vector<Range> ranges{{0, 0}};
    for (std::size_t i = ir.parameter_moves; arrivals[i] == 0 && !ends_flow(code[i]); ++i) {
        if (isa::info(code[i].opcode).has(isa::reduction) || code[i].opcode == Opcode::try_begin) {
            break;
        }
        const auto label = std::ranges::find_if(code[i].operands, is_label);
        if (label == code[i].operands.end()) continue;
        const auto end =
            label->value > i ? end_of_exit(code, arrivals, label->value) : std::nullopt;
        if (!end) break;
        ranges.push_back({label->value, *end});
        ranges.front().end = i + 1;
    }
    return ranges.size() > 1 ? ranges : std::vector<Range>{};
}

// For each Y slot that a move has just filled, the X register that it came from.
class Saves {
public:
    void forget_all() { saves_.clear(); }

    void apply(Image::Instruction& instruction) {
        const isa::InstructionInfo& info = isa::info(instruction.opcode);
        std::vector<Operand>& operands = instruction.operands;
        for (std::size_t i = 0; i < operands.size(); ++i) {
            if (info.role(i) != isa::Role::source) continue;
            const auto save = std::ranges::find(saves_, operands[i], &Save::slot);
            if (save != saves_.end()) operands[i] = save->source;
        }
        const bool is_move = instruction.opcode == Opcode::move;
        if (is_move && operands[0] == operands[1]) return;
        if (info.has(isa::calls) || instruction.opcode == Opcode::swap || saves_.size() > most) {
            forget_all();
        }
        for (const Operand& written : std::span(operands).first(info.destinations())) {
            std::erase_if(saves_, [&](const Save& save) {
                return save.slot == written || save.source == written;
            });
        }
        if (is_move && operands[0].kind == Operand::Kind::y &&
            operands[1].kind == Operand::Kind::x) {
            saves_.push_back({operands[0], operands[1]});
        }
    }

private:
    static constexpr std::size_t most = 16;  // keeps the search short

    struct Save {
        Operand slot;
        Operand source;
    };

    std::vector<Save> saves_;
};

}  // namespace

void shrink_wrap_early_returns(IrFunction& ir) {
    const std::vector<Range> early = find_early_part(ir);
    if (early.empty()) return;
    Code& code = ir.function.code;
    const std::size_t at = early.front().end;
    std::map<std::uint64_t, Operand> copies;
    Code handovers;
    for (std::size_t i = 0; i < ir.parameter_moves; ++i) {
        const Operand parameter = code[i].operands[0];
        const Operand made = ir.add_register(ir.registers[parameter.value - first_virtual].name);
        const Operand copy = copies.try_emplace(parameter.value, made).first->second;
        handovers.push_back({Opcode::move, {parameter, copy}, code[at - 1].location});
    }
    for (const Range& range : early) {
        for (std::size_t i = range.first; i < range.end; ++i) {
            for (Operand& operand : code[i].operands) {
                if (is_virtual(operand) && copies.contains(operand.value)) {
                    operand = copies[operand.value];
                }
            }
        }
    }
    for (Image::Instruction& instruction : code) {
        for (Operand& operand : instruction.operands) {
            if (is_label(operand) && operand.value >= at) operand.value += handovers.size();
        }
    }
    const auto offset = static_cast<std::ptrdiff_t>(at);
    code.insert(code.begin() + offset, handovers.begin(), handovers.end());
    ir.origins.insert(ir.origins.begin() + offset, handovers.size(),
                      {ir.origins[at - 1].statement, {}});
    ir.past_end += handovers.size();
}

void remove_redundant_moves(IrFunction& ir) {
    Code& code = ir.function.code;
    const std::vector<std::uint32_t> arrivals = count_arrivals(code);
    std::vector<bool> kept(code.size());
    Saves saves;
    for (std::size_t i = 0; i < code.size(); ++i) {
        if (arrivals[i] != 0) saves.forget_all();
        saves.apply(code[i]);
        const std::vector<Operand>& operands = code[i].operands;
        kept[i] = !(code[i].opcode == Opcode::move && operands[0] == operands[1]) &&
                  !(code[i].opcode == Opcode::jump && operands[0].value == i + 1);
    }
    ir.keep_only(kept);
}

}  // namespace joist::assembler
