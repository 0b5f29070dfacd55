#include "asm/allocate/allocator.hpp"

#include <fmt/core.h>

#include "asm/allocate/improvements.hpp"
#include "asm/allocate/placement.hpp"
#include "vm/term/atom.hpp"

namespace joist::assembler {
namespace {

using isa::Opcode;
using isa::Operand;

// A label may only lead to something that is kept.
void keep_label_targets(const Draft& draft, std::vector<bool>& kept) {
    for (std::size_t i = 0; i < kept.size(); ++i) {
        if (!kept[i]) continue;
        for (const Operand& operand : draft.function.code[i].operands) {
            if (operand.kind == Operand::Kind::label) kept[operand.value] = true;
        }
    }
}

bool is_dead_move(const Image::Instruction& instruction, const std::vector<Web>& webs) {
    if (instruction.opcode != Opcode::move || !is_virtual(instruction.operands[0])) return false;
    const std::vector<Interval>& live =
        webs[instruction.operands[0].value - first_virtual].intervals;
    return live.size() == 1 && live[0].first == live[0].last;
}

void allocate(Draft& draft, const Image& image, const verification::FlowGraph& graph,
              const FunctionFacts& facts, Reporter& reporter) {
    std::vector<Image::Instruction>& code = draft.function.code;
    std::vector<bool> kept(code.size());
    for (std::size_t i = 0; i < code.size(); ++i) {
        kept[i] = facts.instructions[i].reachable;
        if (kept[i]) continue;
        // A `caught` stays for its `try_begin` to name, even if nothing can raise.
        code[i] = {Opcode::caught, {Operand::x(0), Operand::x(1), Operand::x(2)}, code[i].location};
    }
    std::vector<Web> webs = find_webs(draft, image, graph, reporter);
    if (reporter.has_errors()) return;
    keep_label_targets(draft, kept);
    for (std::size_t i = 0; i < code.size(); ++i) {
        if (is_dead_move(code[i], webs)) kept[i] = false;
    }
    draft.keep_only(kept);
    place_webs(webs, draft);
    for (Image::Instruction& instruction : code) {
        for (Operand& operand : instruction.operands) {
            if (is_virtual(operand)) operand = webs[operand.value - first_virtual].home;
        }
    }
    tidy(draft);
}

}  // namespace

void allocate_registers(Draft& draft, const Image& image, Reporter& reporter) {
    spare_early_returns(draft);
    verification::Report report;
    verification::FlowGraph graph(report);
    FunctionFacts facts;
    graph.build(draft.function, facts);
    for (const VerifyError& error : std::move(report).finish()) {
        reporter.error({draft.origins[error.instruction.value_or(0)].statement, error.message});
    }
    if (facts.instructions[draft.past_end].reachable) {
        reporter.error({draft.origins[draft.past_end].statement,
                        fmt::format("the code can fall off the end of `{}/{}`",
                                    atom_text(draft.function.name), draft.function.arity),
                        "end every path with `ret`, `tail`, `goto` or `raise`"});
    }
    if (draft.registers.empty()) {
        std::vector kept(draft.function.code.size(), true);
        kept[draft.past_end] = false;
        keep_label_targets(draft, kept);
        return draft.keep_only(kept);
    }
    try {
        allocate(draft, image, graph, facts, reporter);
    } catch (const Slip& slip) {
        reporter.error(slip);
    }
}

}  // namespace joist::assembler
