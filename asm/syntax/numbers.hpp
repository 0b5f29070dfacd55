// The value of a number token: an integer in any base, a float or a duration.
#pragma once

#include "asm/syntax/token.hpp"
#include "vm/term/arena.hpp"

namespace joist::assembler {

// Throws SourceError.
Term number_value(Arena& arena, const Token& token);

}  // namespace joist::assembler
