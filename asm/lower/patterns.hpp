// Emits the instructions that take a term apart.
#pragma once

#include "asm/lower/values.hpp"

namespace joist::assembler {

// Goes to `otherwise` unless the subject matches. No named register changes: what the pattern
// binds is added to `bindings`.
void match_pattern(FunctionBuilder& out, const Expression& pattern, Operand subject,
                   Operand otherwise, Bindings& bindings);

}  // namespace joist::assembler
