// Emits the instructions that take a term apart.
#pragma once

#include "asm/lower/values.hpp"

namespace joist::assembler {

// Goes to `otherwise` unless the subject matches. No named register changes: what the pattern
// binds is added to `bindings`.
void match_pattern(FunctionBuilder& out, const Expression& pattern, Operand subject,
                   Operand otherwise, Bindings& bindings);

// Matches the subject, and then sets the registers that the pattern binds. If `otherwise` is
// absent, a mismatch raises `{badmatch, Subject}`.
void match_and_assign(FunctionBuilder& out, const Expression& pattern, Operand subject,
                      Operand otherwise);

// Emits what raises the error `{Tag, Culprit}`.
void raise_tagged(FunctionBuilder& out, Term tag, Operand culprit);

}  // namespace joist::assembler
