// Both ends of a DirtyCall, for work that may never end: see vm/proc/dirty_call.hpp for its rules.
// Unlike a DirtyJob, it does not take the process away from its scheduler.
#pragma once

#include "vm/interp/machine.hpp"

namespace joist {

// Stands in for the body of a native that blocks: makes the call, and waits for its outcome. It is
// restartable until it has copied the arguments.
Result call_native_on_dirty_thread(Context& context, Args args);

// At a safe point: ends the slice, and has the process wait while a dirty thread seeks the module.
const Word* load_on_dirty_thread(Machine& machine, Term module, const Word* resume,
                                 std::size_t live_x);

// Runs the call on a dirty thread, and leaves its outcome in it: rule 2 of DirtyCall.
void run_dirty_call(Machine& machine, DirtyCall& call, Worker& worker);

}  // namespace joist
