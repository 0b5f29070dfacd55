// The statements with a `=`, which have registers or a pattern on its left.
#pragma once

#include "asm/lower/function_builder.hpp"

namespace joist::assembler {

bool is_assignment(const Statement& statement);

// Throws SourceError.
void lower_assignment(FunctionBuilder& out, const Statement& statement);

}  // namespace joist::assembler
