// The blocks `if`, `while` and `for`. Each function reports every mistake, and goes on.
#pragma once

#include "asm/lower/function_builder.hpp"
#include "asm/syntax/block_parser.hpp"

namespace joist::assembler {

void lower_if_block(FunctionBuilder& out, const Block& block);
void lower_while(FunctionBuilder& out, const Block& block);
void lower_for(FunctionBuilder& out, const Block& block);

}  // namespace joist::assembler
