// The registers of running code. Each thread that runs processes has one set, which only it
// touches.
//
// This is a plain struct, so that machine code can reach each field at a fixed offset. While
// handlers run they keep X0, `fp`, `heap_top` and `fcalls` in the CPU's registers, and store them
// before they call anything else. That other code allocates through the ActiveHeap, which has the
// heap's top and limit until control goes back to a handler.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "vm/isa/instructions.hpp"
#include "vm/term/term.hpp"

namespace joist {

using Reductions = std::int64_t;

using XRegisters = std::array<Term, isa::x_registers>;

struct Registers {
    Reductions reductions_left() const { return fcalls + withheld; }

    Term* fp = nullptr;           // the frame pointer: the address of Y0
    Term* stack_limit = nullptr;  // a call that takes `fp` past this must grow the stack
    Term* heap_top = nullptr;     // the next free word of the nursery
    Term* heap_limit = nullptr;
    // FCALLS: the reductions that are left. At zero or below, code stops at its next safe point.
    Reductions fcalls = 0;
    // Reductions that are left too, but that a profile keeps out of FCALLS so that code stops
    // sooner.
    Reductions withheld = 0;
    XRegisters x;
};

static_assert(std::is_standard_layout_v<Registers> && std::is_trivially_copyable_v<Registers>);

}  // namespace joist
