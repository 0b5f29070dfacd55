// How a process of high priority gets an answer from a lower one, without priorities ceasing to be
// strict: the one that owes it handles its signals out of turn, and runs none of its code.
//
// 1. Whoever takes a process out of a queue, under that queue's lock, is the only one to touch it.
// 2. If it is still runnable afterwards, it goes back to the same place in the same queue. Being
//    asked therefore makes its next slice neither sooner nor later.
// 3. The first try comes before the asker's scheduler picks another process, so nothing of a lower
//    priority runs there for want of the answer.
// 4. A try finds nothing if the process is running elsewhere, is on a dirty thread, or is between
//    two queues. It is repeated until the asker has taken a reply, or either has ended.
#include "sched/scheduler.hpp"

namespace joist {
namespace {

// Searching the queues is dear, and most answers come long before this many steps.
constexpr std::size_t steps_between_tries = 64;

// A hint, since the process is not ours. One that is frozen may hold the answer already.
bool may_be_queued_with_answer(const Process& process) {
    const ProcessState state = process.state();
    if (state == ProcessState::dirty || state == ProcessState::exiting) return true;
    return (state == ProcessState::runnable || state == ProcessState::suspended) &&
           process.inbox.has_signals();
}

}  // namespace

void Scheduler::elevate(Pid owing) { elevations_.push_front({.owing = owing}); }

void Scheduler::elevate(Pid owing, const Process& asker) {
    elevations_.push_front({owing, asker.pid, asker.replies_taken.load(std::memory_order_relaxed)});
}

bool Scheduler::is_still_owed(const Elevation& debt) {
    if (!has_process(debt.owing)) return false;
    if (debt.asker == Pid::nobody()) return true;
    const Process* asker = runtime_.processes().find(debt.asker);
    return asker != nullptr &&
           asker->replies_taken.load(std::memory_order_relaxed) == debt.replies_taken;
}

void Scheduler::serve_elevated() {
    ++elevation_steps_;
    while (!elevations_.empty() && elevations_.front().next_try <= elevation_steps_) {
        Elevation debt = elevations_.front();
        elevations_.pop_front();
        if (!is_still_owed(debt)) continue;
        // A process that was frozen only thaws the first time.
        if (borrow(debt.owing)) borrow(debt.owing);
        if (debt.is_tried_once) continue;
        debt.next_try = elevation_steps_ + steps_between_tries;
        elevations_.push_back(debt);
    }
}

// False if the process was in no queue that this scheduler can reach.
bool Scheduler::borrow(Pid pid) {
    Process* process = runtime_.processes().find(pid);
    if (process == nullptr || !may_be_queued_with_answer(*process)) return false;
    if (observer_ != nullptr) observer_->stop_holding(index_, *process);
    if (const std::optional<std::size_t> ahead = ready_.processes.remove(*process)) {
        if (handle_signals_of(*process)) ready_.processes.insert(*process, *ahead);
        return true;
    }
    const std::size_t count =
        runtime_.options().policy == PolicyKind::shared ? 1 : runtime_.schedulers().size();
    for (std::size_t turn = 0; turn < count; ++turn) {
        const std::size_t owner = (index_ + turn) % count;
        RunQueue& queue = runtime_.run_queue(owner);
        if (queue.length() == 0) continue;
        const std::optional<std::size_t> ahead =
            queue.locked([process](PriorityQueues& queues) { return queues.remove(*process); });
        if (!ahead) continue;
        if (handle_signals_of(*process)) {
            queue.locked([&](PriorityQueues& queues) { queues.put_back(*process, *ahead); });
            if (owner != index_) runtime_.rouse(owner);
        }
        return true;
    }
    return false;
}

// True if the process is runnable, and the caller is to queue it.
bool Scheduler::handle_signals_of(Process& process) {
    if (observer_ != nullptr) observer_->begin_elevation(process.pid);
    runtime_.inspection().set_in_slice(index_, true);
    const Slice slice = interpreter_.handle_signals(process, *this);
    runtime_.inspection().set_in_slice(index_, false);
    if (observer_ != nullptr) observer_->end_elevation();
    last_charge_ += slice.used;
    activity_.reductions.add(static_cast<std::size_t>(slice.used));
    if (slice.end == Slice::End::exited) remember_ended(process);
    report_own_collections(process.pid);
    if (slice.end == Slice::End::yielded) return true;
    place(process, slice.end);
    return false;
}

}  // namespace joist
