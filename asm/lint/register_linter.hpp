// The warnings about the registers of one function: a value that is never read, a pattern that
// lacks a `^`, and a register of the machine that is taken for an ordinary name. Any thread may use
// this.
#pragma once

#include "asm/allocate/ir_function.hpp"
#include "asm/lint/notes.hpp"
#include "asm/source/reporter.hpp"
#include "loader/verify/control_flow.hpp"

namespace joist::assembler {

// A function that has assembled without an error, as it was before its registers were allocated.
struct LintedFunction {
    const Image& image;
    const IrFunction& ir;
    const FunctionNotes& notes;
    const verification::FlowGraph& graph;
};

// May throw FatalError, as find_live_ranges() does.
void lint_registers(const LintedFunction& function, Reporter& reporter);

}  // namespace joist::assembler
