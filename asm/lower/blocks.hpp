// The body of a function, and the statements in it that take several lines.
#pragma once

#include "asm/lower/function_builder.hpp"
#include "asm/syntax/block_parser.hpp"

namespace joist::assembler {

// Reports every mistake, and goes on with the next statement.
void lower_body(FunctionBuilder& out, const Block& function);

}  // namespace joist::assembler
