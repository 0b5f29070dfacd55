// The ways in which the running process ends. For a scheduler's thread. Each ends the slice.
#pragma once

#include "vm/interp/machine.hpp"

namespace joist {

// If the process leaves much to delete or to copy, a dirty thread does that part first.
const Word* exit_process(Machine& machine, const ExitCause& cause);

// For the exit signal that the process has just handled. `site` is as for throw_at().
const Word* exit_as_told(Machine& machine, const CodeSite* site);

// Ends the process as exit(Pid, kill) would.
const Word* exit_killed(Machine& machine);

// For work that was abandoned as `out_of_memory`. That may have left the heap in pieces, so it is
// not read again.
const Word* kill_for_memory(Machine& machine, const effort::Abandoned& why);

}  // namespace joist
