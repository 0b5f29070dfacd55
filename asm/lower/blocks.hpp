// The body of a function, and the bodies of the blocks in it. Both functions report every mistake,
// and go on with the next statement.
#pragma once

#include <span>

#include "asm/lower/function_builder.hpp"
#include "asm/syntax/block_parser.hpp"

namespace joist::assembler {

void lower_body(FunctionBuilder& out, const Block& function);

// For a part of the body that lower_body() is lowering.
void lower_blocks(FunctionBuilder& out, std::span<const Block> blocks);

}  // namespace joist::assembler
