// The end of the running process.
#pragma once

#include "vm/natives/context.hpp"
#include "vm/proc/host.hpp"

namespace joist {

// Closes its inbox, tells its links and monitors, and frees all that it holds.
void terminate(Context& context, ActiveHeap& heap, const ExitCause& cause);

}  // namespace joist
