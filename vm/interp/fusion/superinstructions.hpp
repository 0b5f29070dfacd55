// Superinstructions: runs of operations that one handler executes. See ops/handler.hpp.
#pragma once

#include <span>

#include "vm/code/code.hpp"

namespace joist {

// Gives each of a function's operations, in order, the handler of the longest run that starts
// there.
void fuse_superinstructions(std::span<Word* const> operations);

}  // namespace joist
