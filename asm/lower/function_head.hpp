// The first line of a function: `fn name(A, {B, C})`, or `fn name/2` for one that takes its
// arguments from X0 upwards.
#pragma once

#include "asm/lower/function_builder.hpp"

namespace joist::assembler {

// Reads only the name and the number of parameters, since a pattern may use a constant that is not
// yet defined when the module's functions are declared. Throws SourceError.
Signature read_function_head(ModuleScope& module, const Statement& head);

// Emits what gives the arguments their names, and raises `function_clause` if they do not match.
// The head must have passed read_function_head(). Reports its own mistakes.
void lower_parameters(FunctionBuilder& out, const Statement& head);

}  // namespace joist::assembler
