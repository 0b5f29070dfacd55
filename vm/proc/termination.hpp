// The end of the running process.
#pragma once

#include "vm/natives/context.hpp"
#include "vm/proc/host.hpp"

namespace joist {

// Whether copying the reason for its links and monitors is work for a dirty thread.
bool has_long_farewells(const Process& process, const ExitCause& cause);
// Makes the first Chore::most_items of those signals, which terminate() will send.
void pack_farewells(Context& context, const ExitCause& cause);

// Closes its inbox, tells its links and monitors, and frees all that it holds.
void terminate(Context& context, ActiveHeap& heap, const ExitCause& cause);

}  // namespace joist
