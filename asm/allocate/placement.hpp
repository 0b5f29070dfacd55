// Gives each live range a register of its own for as long as it is live.
#pragma once

#include "asm/allocate/live_ranges.hpp"

namespace joist::assembler {

// A range that is live across a call or into a handler gets a Y slot. The two ends of a move share
// a register where they can. Throws SourceError if there are too few registers.
void place_live_ranges(std::vector<LiveRange>& ranges, const IrFunction& ir);

}  // namespace joist::assembler
