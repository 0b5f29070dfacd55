// Tests: those that `if`, `while` and `when` branch on, and those that stand for a boolean.
#pragma once

#include <span>
#include <vector>

#include "asm/lower/line.hpp"

namespace joist::assembler {

// Reads `TEST, TEST, ...`. Each is a test, or a register or a constant that should hold a boolean.
std::vector<Expression> read_conditions(Line& line);

// Jumps to the target if all the conditions hold, when `outcome` is true, and otherwise if one of
// them does not. Those after the first that fails are not tried.
void jump_if(ValueBuilder values, std::span<const Expression> conditions, bool outcome,
             Operand target);

// Puts `true` or `false` in the destination.
void build_boolean(ValueBuilder values, Operand destination, const Expression& test);

}  // namespace joist::assembler
