#include "vm/interp/memory_requests.hpp"

#include "vm/interp/machine.hpp"
#include "vm/proc/memory_usage.hpp"

namespace joist {

bool MemoryRequests::reserve(std::size_t bytes, MemoryBudget::Purpose purpose) {
    has_claim_ = true;
    // The budget allocates too, and must not be asked about that.
    const effort::Uninterrupted uninterrupted;
    return machine_.worker().memory_budget().reserve(machine_.process().pid, bytes, purpose);
}

void MemoryRequests::request(std::size_t bytes) {
    using Reason = effort::Abandoned::Reason;
    Process& process = machine_.process();
    // None of these could stop half-way: a commit, the handling of signals, the end of a process.
    if (effort::is_committed() || machine_.signals().is_handling() || process.inbox.is_closed())
        return;
    const std::size_t limit = machine_.worker().memory_budget().limit();
    const bool may_restart =
        effort::is_restartable() && (machine_.has_host() || patience_ == Patience::restarts);
    asked_bytes_ += bytes;
    if (bytes <= limit && (may_restart || patience_ == Patience::blocks)) {
        if (reserve(bytes, MemoryBudget::Purpose::patient_request)) return;
        if (may_restart) throw effort::Abandoned{Reason::no_memory_yet};
        const effort::Uninterrupted uninterrupted;
        machine_.worker().memory_budget().await_room(process.pid, bytes);
    }
    if (reserve(bytes, MemoryBudget::Purpose::final_request)) return;
    const ActiveHeap& heap = machine_.active_heap();
    const std::size_t own = (machine_.has_host() ? bytes : asked_bytes_) +
                            held_in_terms(process).bytes() + held_in_signals(process).bytes() +
                            heap.young_words() * sizeof(Term) + share_of(heap.handle_chains()[0]);
    // A process this small is not why memory is short, and the guard will find the one that is.
    if (own > limit / 16) throw effort::Abandoned{Reason::out_of_memory, own};
}

}  // namespace joist
