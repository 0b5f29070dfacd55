// How the running process handles the signals that have come to it. The sending side is in
// outgoing.hpp. Only the thread that is running the process may call this.
#pragma once

#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"

namespace joist {

// What the signals mean for the process, besides the messages that are now in its mailbox. The
// terms are on the process's heap.
struct Accepted {
    Term exit_reason = Term::none();
    Term reply = Term::none();
    // The LongRpcRequests that are still unanswered: the first that proved too long for a
    // scheduler, and all that came after it. During an RpcCooldown none is answered, so all are
    // here.
    std::vector<Term> long_rpcs;
};

// Once a process is ending, only the signals of links, monitors and RPCs matter.
enum class Exiting : std::uint8_t { no, by_itself, by_signal };

// Handles each signal of the batch, in order, and takes ownership of it.
Accepted accept_signals(Context& context, ActiveHeap& heap, const Inbox::Batch& batch,
                        Exiting ending);

}  // namespace joist
