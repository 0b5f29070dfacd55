// The end of the running process: its exit signals, its tables and its memory. Only the thread that
// has the process may call these.
#pragma once

#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"

namespace joist {

// Whether deleting its tables, or copying the reason for its links and monitors, is work for a
// dirty thread.
bool is_long_to_end(const ProcessExtension& extension, const ExitCause& cause);
// Does that work, once. The first SystemTask::most_items signals are made, for terminate() to send.
void prepare_to_end(Context& context, const ExitCause& cause);

// Closes its inbox, tells its links and monitors, and frees all that it holds.
void terminate(Context& context, ActiveHeap& heap, const ExitCause& cause);

}  // namespace joist
