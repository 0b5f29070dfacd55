// How the running process handles the signals that have come to it.
#pragma once

#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"

namespace joist {

// What the signals came to, besides messages. The terms are on the process's heap.
struct Accepted {
    Term exit_reason = Term::none();
    Term reply = Term::none();
    // The first LongRpcRequest that proved too long to answer here, and all behind it. In a
    // RpcCooldown, every one.
    std::vector<Term> long_queries;
};

// Once a process is ending, only links, monitors and questions matter.
enum class Ending : std::uint8_t { no, by_itself, by_signal };

// Handles each in order.
Accepted accept_signals(Context& context, ActiveHeap& heap, const Inbox::Batch& batch,
                        Ending ending);

}  // namespace joist
