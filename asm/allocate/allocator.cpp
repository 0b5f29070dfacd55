#include "asm/allocate/allocator.hpp"

#include <fmt/core.h>

#include <optional>

#include "asm/allocate/optimisations.hpp"
#include "asm/allocate/placement.hpp"
#include "vm/assert.hpp"
#include "vm/term/atom.hpp"

namespace joist::assembler {
namespace {

using isa::Opcode;
using isa::Operand;

// A label may only lead to something that is kept.
void keep_label_targets(const IrFunction& ir, std::vector<bool>& kept) {
    for (std::size_t i = 0; i < kept.size(); ++i) {
        if (!kept[i]) continue;
        for (const Operand& operand : ir.function.code[i].operands) {
            if (operand.kind == Operand::Kind::label) kept[operand.value] = true;
        }
    }
}

bool is_dead_move(const Image::Instruction& instruction, const std::vector<LiveRange>& ranges) {
    if (instruction.opcode != Opcode::move || !is_virtual(instruction.operands[0])) return false;
    const std::vector<Interval>& live =
        ranges[instruction.operands[0].value - first_virtual].intervals;
    return live.size() == 1 && live[0].first == live[0].last;
}

void allocate(IrFunction& ir, const Image& image, const verification::FlowGraph& graph,
              const FunctionFacts& facts, Reporter& reporter, RegisterNames* names) {
    std::vector<Image::Instruction>& code = ir.function.code;
    std::vector<bool> kept(code.size());
    for (std::size_t i = 0; i < code.size(); ++i) {
        kept[i] = facts.instructions[i].reachable;
        if (kept[i]) continue;
        // A `caught` stays for its `try_begin` to name, even if nothing can raise.
        code[i] = {Opcode::caught, {Operand::x(0), Operand::x(1), Operand::x(2)}, code[i].location};
    }
    std::vector<LiveRange> ranges = find_live_ranges(ir, image, graph, reporter);
    if (reporter.has_errors()) return;
    std::optional<RegisterNamer> namer;
    if (names != nullptr) namer.emplace(ir);
    keep_label_targets(ir, kept);
    for (std::size_t i = 0; i < code.size(); ++i) {
        if (is_dead_move(code[i], ranges)) kept[i] = false;
    }
    ir.keep_only(kept);
    place_live_ranges(ranges, ir);
    for (Image::Instruction& instruction : code) {
        for (Operand& operand : instruction.operands) {
            if (!is_virtual(operand)) continue;
            const LiveRange& range = ranges[operand.value - first_virtual];
            JOIST_ASSERT(!range.outlives_x || range.home.kind == Operand::Kind::y);
            operand = range.home;
            JOIST_ASSERT(operand.is_register() && !is_virtual(operand));
        }
    }
    remove_redundant_moves(ir);
    if (namer) *names = namer->names(ir, ranges);
}

}  // namespace

void allocate_registers(IrFunction& ir, const Image& image, Reporter& reporter,
                        RegisterNames* names) {
    JOIST_ASSERT(ir.origins.size() == ir.function.code.size());
    JOIST_ASSERT(ir.past_end < ir.function.code.size());
    shrink_wrap_early_returns(ir);
    verification::ErrorList report;
    verification::FlowGraph graph(report);
    FunctionFacts facts;
    graph.build(ir.function, facts);
    for (const VerifyError& error : std::move(report).finish()) {
        reporter.error({ir.origins[error.instruction.value_or(0)].statement, error.message});
    }
    if (facts.instructions[ir.past_end].reachable) {
        reporter.error({ir.origins[ir.past_end].statement,
                        fmt::format("the code can fall off the end of `{}/{}`",
                                    atom_text(ir.function.name), ir.function.arity),
                        "end every path with `ret`, `tail`, `goto` or `raise`"});
    }
    if (ir.registers.empty()) {
        std::vector kept(ir.function.code.size(), true);
        kept[ir.past_end] = false;
        keep_label_targets(ir, kept);
        return ir.keep_only(kept);
    }
    try {
        allocate(ir, image, graph, facts, reporter, names);
    } catch (const SourceError& mistake) {
        reporter.error(mistake);
    }
}

}  // namespace joist::assembler
