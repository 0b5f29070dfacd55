// The statements that take one line.
#pragma once

#include "asm/lower/function_builder.hpp"

namespace joist::assembler {

// Throws SourceError.
void lower_statement(FunctionBuilder& out, const Statement& statement);

// Whether `D = word` would be read as something other than giving D that atom.
bool starts_a_computation(std::string_view word);

}  // namespace joist::assembler
