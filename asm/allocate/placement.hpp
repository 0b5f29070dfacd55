// Gives each web a register of its own for as long as it is live.
#pragma once

#include "asm/allocate/webs.hpp"

namespace joist::assembler {

// A web that outlives the X registers gets a Y slot. The two ends of a move share a register where
// they can. Throws Slip if there are too few.
void place_webs(std::vector<Web>& webs, const Draft& draft);

}  // namespace joist::assembler
