// Calls, spawns and closures that are written with their arguments.
#pragma once

#include "asm/lower/line.hpp"

namespace joist::assembler {

// For each of these, the line's next token is the keyword, such as `call`.
void lower_call(Line& line, std::optional<Operand> destination);
void lower_tail_call(Line& line);
void lower_spawn(Line& line, std::optional<Operand> destination);
void lower_closure(Line& line, Operand destination);

}  // namespace joist::assembler
