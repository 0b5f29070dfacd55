// The standard space between two tokens on one line, for the formatter. Any thread may use it.
#pragma once

#include <span>

#include "asm/syntax/token.hpp"

namespace joist::assembler {

// Whether a space goes before that token of a statement, which is not its first. Where this is
// false, the token and the one before it still read as two.
bool has_space_before(std::span<const Token> tokens, std::size_t index);

}  // namespace joist::assembler
