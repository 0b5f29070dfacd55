#include "sched/dirty/dirty_jobs.hpp"

#include <algorithm>

#include "vm/assert.hpp"

namespace joist {

void DirtyJobs::send(Process& process, MemoryUsage held, DirtyQueue& queue) {
    JOIST_ASSERT(process.dirty_job != DirtyJobKind::none && !away_.contains(process.pid));
    away_.emplace(process.pid, held);
    queue.push({&process, scheduler_});
}

void DirtyJobs::send(std::shared_ptr<DirtyCall> call, DirtyQueue& queue) {
    JOIST_ASSERT(call->caller != Pid::nobody() && !calls_.contains(call));
    calls_.insert(call);
    queue.push({nullptr, scheduler_, std::move(call)});
}

void DirtyJobs::hand_back(DirtyTicket ticket) {
    JOIST_ASSERT(ticket.origin == scheduler_);
    const std::lock_guard lock(mutex_);
    finished_.push_back(std::move(ticket));
    has_finished_.store(true, std::memory_order_relaxed);
}

std::vector<DirtyTicket> DirtyJobs::take_finished() {
    std::unique_lock lock(mutex_);
    has_finished_.store(false, std::memory_order_relaxed);
    std::vector<DirtyTicket> tickets = std::exchange(finished_, {});
    lock.unlock();
    for (const DirtyTicket& ticket : tickets) {
        const std::size_t erased =
            ticket.call != nullptr ? calls_.erase(ticket.call) : away_.erase(ticket.process->pid);
        JOIST_ASSERT(erased == 1);
    }
    return tickets;
}

bool DirtyJobs::has_awaited_call() const {
    return std::ranges::any_of(
        calls_, [](const std::shared_ptr<DirtyCall>& call) { return !call->is_cancelled; });
}

}  // namespace joist
