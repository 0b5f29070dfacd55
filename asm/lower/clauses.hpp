// The blocks that end in a list of clauses. Each function reports every mistake, and goes on.
#pragma once

#include "asm/lower/function_builder.hpp"
#include "asm/syntax/block_parser.hpp"

namespace joist::assembler {

void lower_receive(FunctionBuilder& out, const Block& block);
void lower_switch(FunctionBuilder& out, const Block& block);
void lower_try(FunctionBuilder& out, const Block& block);

}  // namespace joist::assembler
