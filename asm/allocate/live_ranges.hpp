// Finds where each register of an IrFunction is live. A live range (also known as a web) is a set
// of writes of one register together with the reads that they may reach; the ranges of a named
// register are placed independently.
#pragma once

#include "asm/allocate/ir_function.hpp"
#include "asm/source/reporter.hpp"
#include "loader/verify/control_flow.hpp"

namespace joist::assembler {

// A run of points in the code. Point 2i is the start of instruction i, and point 2i + 1 is the edge
// from it to the next instruction. A destination is written at that second point, so it may share a
// register with what only an `else` label needs.
struct Interval {
    std::uint32_t first;
    std::uint32_t last;
};

struct LiveRange {
    isa::Operand home;  // virtual until it has been placed
    std::vector<Interval> intervals;
    bool outlives_x = false;  // it is live across a call, or into a handler
    Span span;
    std::string_view name{};  // empty unless it is a range of a named register
};

// Renumbers the function's virtual registers, so that register N is the range at index N. The range
// of an X register or a Y slot that the source names has that register as its `home` already.
// Reports each register that may be read before it is set.
std::vector<LiveRange> find_live_ranges(IrFunction& ir, const Image& image,
                                        const verification::FlowGraph& graph, Reporter& reporter);

}  // namespace joist::assembler
