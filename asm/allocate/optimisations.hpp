// The two passes, before and after register allocation, that make the code as good as one would
// write it by hand.
#pragma once

#include "asm/allocate/ir_function.hpp"

namespace joist::assembler {

// Runs before allocation. A function often starts by testing for a case that it returns from at
// once. That part gets its own copy of the parameters, so that it saves none of them in Y slots.
void shrink_wrap_early_returns(IrFunction& ir);

// Runs after allocation. Reads a value that was just saved from the X register that still holds it,
// and drops the moves and jumps that do nothing.
void remove_redundant_moves(IrFunction& ir);

}  // namespace joist::assembler
