#include "sched/loop/elevator.hpp"

namespace joist {
namespace {

// This is only a hint, since another thread may own the process. One that is back from a dirty
// thread may have its reply ready, with no signal left in its inbox.
bool may_be_queued_with_reply(const Process& process) {
    const ProcessState state = process.state();
    if (state == ProcessState::dirty || state == ProcessState::exiting) return true;
    return (state == ProcessState::runnable || state == ProcessState::suspended) &&
           process.inbox.has_signals();
}

}  // namespace

void Elevator::serve() {
    own_.elevations.serve([this](const ElevationQueue::Request& request) {
        if (!is_still_owed(request)) return false;
        // A process that is back from a dirty thread spends the first turn on finishing that work.
        if (borrow(request.owing)) borrow(request.owing);
        return true;
    });
}

bool Elevator::is_still_owed(const ElevationQueue::Request& request) const {
    const ProcessTable& processes = own_.runtime.processes();
    if (!processes.contains(request.owing)) return false;
    if (request.asker == Pid::nobody()) return true;
    const Process* asker = processes.find(request.asker);
    return asker != nullptr &&
           asker->replies_taken.load(std::memory_order_relaxed) == request.replies_taken;
}

// Gives false if the process was in no queue that this scheduler can reach.
bool Elevator::borrow(Pid pid) {
    RuntimeState& runtime = own_.runtime;
    Process* process = runtime.processes().find(pid);
    if (process == nullptr || !may_be_queued_with_reply(*process)) return false;
    if (own_.observer != nullptr) own_.observer->stop_holding(own_.index, *process);
    if (const std::optional<std::size_t> ahead = own_.ready.processes.remove(*process)) {
        if (runner_.handle_signals(*process)) own_.ready.processes.insert(*process, *ahead);
        return true;
    }
    const std::size_t count =
        runtime.options().policy == PolicyKind::shared ? 1 : runtime.scheduler_states().size();
    for (std::size_t turn = 0; turn < count; ++turn) {
        const std::size_t owner = (own_.index + turn) % count;
        RunQueue& queue = runtime.run_queue(owner);
        if (queue.length() == 0) continue;
        const std::optional<std::size_t> ahead =
            queue.locked([process](PriorityQueues& queues) { return queues.remove(*process); });
        if (!ahead) continue;
        if (runner_.handle_signals(*process)) {
            queue.locked([&](PriorityQueues& queues) { queues.put_back(*process, *ahead); });
            if (owner != own_.index) runtime.wake_scheduler(owner);
        }
        return true;
    }
    return false;
}

}  // namespace joist
