// Finds the crashes that a program would never learn of. It reads other processes than the one that
// is running, and so is only for a simulation, which has one thread.
#pragma once

#include "sched/runtime.hpp"

namespace joist {

// Whether a process that ends so has failed, and has not stopped on purpose. This one reads only
// that process, so it is for any scheduler that is running it.
bool is_crash(const Process& process, const ExitCause& cause);

// For a process that is ending, and has handled its last signals. A crash is observed by a monitor,
// or by a link to a process that traps exits. A link to any other only passes the crash on.
bool is_unobserved_crash(Runtime& runtime, const Process& process, const ExitCause& cause);

}  // namespace joist
