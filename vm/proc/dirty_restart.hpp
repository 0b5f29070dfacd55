// An instruction or a native that proved too long for a scheduler. Its process is frozen in the
// middle of a function, with every register as it was: until it thaws, it is not collected and
// handles no signal, and its state is `dirty`, or `exiting`.
#pragma once

#include <functional>

#include "vm/code/code.hpp"
#include "vm/isa/instructions.hpp"
#include "vm/proc/signal.hpp"

namespace joist {

class Machine;

struct DirtyRestart {
    // On a dirty thread. It may set `back` and `prepared_signal`.
    std::function<void(Machine&, DirtyRestart&)> aside;
    // Then on a scheduler. It gives the operation to go on with, as a slow path does.
    std::function<const Word*(Machine&)> back;
    // On a dirty thread, if `aside` is short of memory. Empty where the roots are not known.
    std::function<void(Machine&)> collect;
    Signal* prepared_signal = nullptr;
    bool leaves_garbage = true;
    std::array<Term, isa::x_registers> x;
};

}  // namespace joist
