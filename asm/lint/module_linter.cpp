#include "asm/lint/module_linter.hpp"

#include <fmt/core.h>

#include "asm/lint/register_linter.hpp"
#include "asm/syntax/quoted_text.hpp"
#include "vm/assert.hpp"
#include "vm/term/atom.hpp"

namespace joist::assembler {
namespace {

// Only the first statement of each stretch is reported.
void report_unreachable(const FunctionNotes& notes, const FunctionFacts& facts,
                        Reporter& reporter) {
    std::map<std::size_t, std::pair<Span, bool>> statements;
    for (std::size_t i = 0; i < notes.instructions.size(); ++i) {
        const std::optional<StatementStart>& start = notes.instructions[i].starts;
        if (!start) continue;
        statements.try_emplace(start->number, start->span, facts.instructions[i].reachable);
    }
    bool was_reachable = true;
    for (const auto& [number, statement] : statements) {
        const auto& [span, is_reachable] = statement;
        if (std::exchange(was_reachable, is_reachable) && !is_reachable) {
            reporter.warning({span, "this code cannot be reached",
                              "delete it, or change the code above that always leaves first"});
        }
    }
}

}  // namespace

void ModuleLinter::add_function(Span head, IrFunction ir, FunctionNotes notes,
                                std::vector<std::uint32_t> named) {
    JOIST_ASSERT(notes.instructions.size() == ir.function.code.size());
    // A file that is included, or a macro, may offer more functions than one module needs.
    if (head.source != 0 || head.expansion != 0) {
        roots_.push_back(static_cast<std::uint32_t>(functions_.size()));
    }
    functions_.push_back({head, std::move(ir), std::move(notes), std::move(named)});
}

void ModuleLinter::add_roots(std::span<const std::uint32_t> functions) {
    roots_.insert(roots_.end(), functions.begin(), functions.end());
}

void ModuleLinter::report(const Image& image, Reporter& reporter) const {
    JOIST_ASSERT(functions_.size() == image.functions.size());
    // This is a disassembly of what a compiler made, which nobody will mend by hand.
    if (image.erlang) return;
    report_unused_functions(reporter);
    for (const Function& function : functions_) {
        verification::ErrorList errors;
        verification::FlowGraph graph(errors);
        FunctionFacts facts;
        graph.build(function.ir.function, facts);
        for (const auto& [name, span] : function.notes.unused_labels) {
            reporter.warning({span, fmt::format("the label {} is never used", backquoted(name)),
                              "delete it, or jump to it"});
        }
        report_unreachable(function.notes, facts, reporter);
        lint_registers({image, function.ir, function.notes, graph}, reporter);
    }
}

void ModuleLinter::report_unused_functions(Reporter& reporter) const {
    std::vector<bool> is_used(functions_.size());
    for (std::vector<std::uint32_t> pending = roots_; !pending.empty();) {
        const std::uint32_t index = pending.back();
        pending.pop_back();
        if (is_used[index]) continue;
        is_used[index] = true;
        pending.insert(pending.end(), functions_[index].named.begin(),
                       functions_[index].named.end());
    }
    for (std::size_t i = 0; i < functions_.size(); ++i) {
        if (is_used[i]) continue;
        const Image::Function& function = functions_[i].ir.function;
        const std::string name =
            fmt::format("{}/{}", atom_spelling(atom_text(function.name)), function.arity);
        reporter.warning({functions_[i].head,
                          fmt::format("the function {} is never used", backquoted(name)),
                          fmt::format("delete it, or write `.export {}`", name)});
    }
}

}  // namespace joist::assembler
