// The beginning of a slice: a process is attached, handles its signals, and runs until a slow path
// ends the slice. For a scheduler's thread.
#pragma once

#include "vm/interp/machine.hpp"

namespace joist {

Slice run_slice(Machine& machine, Process& process, Host& host);

// Goes on from where the process was parked, unless the signals that it has just handled, or the
// collection that a dirty thread has just done, stop it.
const Word* continue_after_signals(Machine& machine);

}  // namespace joist
