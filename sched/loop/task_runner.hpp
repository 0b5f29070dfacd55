// Runs a process for one slice or a port for one task, charges for it, and puts it where it belongs
// afterwards. Only its scheduler may use it.
//
// A task that is alive is always in exactly one place, and whoever takes it from there owns it:
//
//   waiting    in no queue; its inbox says so, and the sender that wakes it takes it
//   runnable   in some scheduler's ReadyTasks or RunQueue
//   running    here
//   away       a process only: among some scheduler's DirtyJobs
//   held       a process only: kept back by the Observer
#pragma once

#include <algorithm>

#include "sched/memory/memory_guard.hpp"
#include "sched/state/scheduler_state.hpp"
#include "sched/watching/tracer.hpp"
#include "vm/assert.hpp"

namespace joist {

class TaskRunner {
public:
    // A slice counts as at least this much, so that processes that wait at once cannot starve I/O.
    static constexpr Reductions least_charge = 400;

    TaskRunner(SchedulerState& own, Tracer& tracer, PortHost& port_host, MemoryGuard& memory)
        : own_(own),
          inspected_(own.runtime.inspection().record_of(own.index)),
          tracer_(tracer),
          port_host_(port_host),
          memory_(memory) {}

    void run(Process& process);
    void run(Port& port);
    // Has the process handle its signals, and run none of its code. Gives true if it is still
    // runnable, and then the caller must queue it.
    bool handle_signals(Process& process);
    // Takes back the processes and the outcomes of calls that dirty threads have finished with.
    void take_back_dirty_jobs();

    // Takes back a process that the observer has held.
    void take_back_held(Process& process);
    bool has_held_processes() const { return held_processes_ != 0; }

private:
    static bool is_between_slices(const Process& process);
    void count_run(const Task& task);
    [[gnu::noinline]] void run_observed(Process& process);
    Slice interpret(Process& process);
    void place(Process& process, Slice::End end);
    [[gnu::noinline]] void send_to_dirty_thread(Process& process);

    SchedulerState& own_;
    Inspection::Record& inspected_;
    Tracer& tracer_;
    PortHost& port_host_;
    MemoryGuard& memory_;
    std::size_t held_processes_ = 0;
};

// These are on the path of every slice, and so are here to be inlined into the loop.

inline void TaskRunner::run(Process& process) {
    if (own_.observer != nullptr) [[unlikely]]
        return run_observed(process);
    place(process, interpret(process).end);
}

inline void TaskRunner::count_run(const Task& task) {
    Activity& activity = own_.activity;
    if (!activity.busy.is_busy()) [[unlikely]]
        activity.busy.set_busy(true, own_.reactor->now());
    activity.runs[index_of(task.priority)].add();
}

inline Slice TaskRunner::interpret(Process& process) {
    JOIST_ASSERT(is_between_slices(process));
    SchedulerState& own = own_;
    count_run(process);
    own.last_run.store(process.pid, std::memory_order_relaxed);
    inspected_.set_in_slice(true);
    const Slice slice = tracer_.watches_slices() ? tracer_.run_slice(process)
                                                 : own.interpreter.run_slice(process, own.host);
    inspected_.set_in_slice(false);
    own.charge += std::max(slice.used, least_charge);
    own.activity.reductions.add(static_cast<std::size_t>(slice.used));
    return slice;
}

inline void TaskRunner::place(Process& process, Slice::End end) {
    JOIST_ASSERT(end == Slice::End::exited ? process.state() == ProcessState::free
                                           : is_between_slices(process));
    switch (end) {
    case Slice::End::exited: return;
    case Slice::End::waiting:
        if (process.inbox.begin_waiting()) return;
        // A signal has come since the process last looked.
        if (process.state() == ProcessState::waiting) process.set_state(ProcessState::runnable);
        [[fallthrough]];
    case Slice::End::yielded: return own_.ready.processes.push(process);
    case Slice::End::dirty: return send_to_dirty_thread(process);
    }
}

}  // namespace joist
