#include "sched/dirty_worker.hpp"

#include "sched/state/scheduler_state.hpp"
#include "vm/assert.hpp"

namespace joist {

DirtyWorker::DirtyWorker(Runtime& runtime, DirtyThreadKind kind, std::size_t number)
    : Worker(runtime.atoms(), runtime.code(), runtime.shared(), runtime.depot()),
      runtime_(runtime),
      kind_(kind),
      number_(number),
      interpreter_(runtime.options().interpreter) {
    collections().keeps_details = true;
}

Instant DirtyWorker::now() { return runtime_.now(); }

void DirtyWorker::report_balance() {
    const std::int64_t balance = blocks().balance();
    runtime_.meter().dirty_block_bytes += balance - std::exchange(reported_balance_, balance);
}

MemoryBudget& DirtyWorker::memory_budget() {
    report_balance();
    return runtime_.meter();
}

bool DirtyWorker::step() {
    std::optional<DirtyTicket> ticket = runtime_.dirty_queue(kind_).pop();
    if (!ticket) return false;
    JOIST_ASSERT(kind_ == (ticket->call != nullptr ? ticket->call->kind : DirtyThreadKind::cpu));
    ticket->kind = kind_;
    ticket->thread = number_;
    ticket->start = now();
    if (ticket->process != nullptr) {
        JOIST_ASSERT(ticket->process->dirty_job != DirtyJobKind::none);
        JOIST_ASSERT(!ticket->process->inbox.is_waiting());
        ticket->slice = interpreter_.run_dirty_job(*ticket->process, *this);
    } else if (!ticket->call->is_cancelled) {
        interpreter_.run_dirty_call(*ticket->call, *this);
        ticket->slice.used = ticket->call->used;
    }
    // Only a scheduler can end a process.
    JOIST_ASSERT(ticket->slice.end != Slice::End::exited);
    ticket->took = now() - ticket->start;
    ticket->collections = std::exchange(collections().details, {});
    ticket->freed_words = collections().freed_words.get();
    collections().freed_words.set(0);
    report_balance();
    runtime_.dirty_queue(kind_).finish(*ticket);

    const std::size_t origin = ticket->origin;
    runtime_.scheduler_states()[origin]->dirty_jobs.hand_back(std::move(*ticket));
    runtime_.wake_scheduler(origin);
    return true;
}

}  // namespace joist
