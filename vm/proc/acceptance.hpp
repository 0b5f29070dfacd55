// How the running process handles the signals that have come to it.
#pragma once

#include "vm/natives/context.hpp"
#include "vm/proc/host.hpp"

namespace joist {

// What the signals came to, besides messages. Both terms are on the process's heap.
struct Accepted {
    Term exit_reason = Term::none();
    Term reply = Term::none();
};

// Handles each in order. The process's inbox is closed if `ending`: then only links, monitors and
// questions matter.
Accepted accept_signals(Context& context, ActiveHeap& heap, const Inbox::Batch& batch, bool ending);

}  // namespace joist
