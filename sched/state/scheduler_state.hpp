// The data of one scheduler that more than one of its parts needs, or that other threads reach.
// Unless a member says otherwise, it is for that scheduler's thread, or for another scheduler that
// holds this one in an Inspection.
#pragma once

#include <atomic>
#include <memory>

#include "sched/dirty/dirty_jobs.hpp"
#include "sched/platform/observer.hpp"
#include "sched/platform/reactor.hpp"
#include "sched/queues/elevation_queue.hpp"
#include "sched/queues/ready_tasks.hpp"
#include "sched/queues/system_task_queue.hpp"
#include "sched/state/runtime_state.hpp"
#include "sched/state/trace.hpp"
#include "sched/timers/timers.hpp"

namespace joist {

struct SchedulerState {
    SchedulerState(RuntimeState& shared, Host& own_host, std::size_t own_index,
                   std::unique_ptr<Reactor> own_reactor);

    // An inactive scheduler is offline, or is not needed for the present load.
    bool is_active() const { return index < runtime.balancer().active(); }
    bool has_runnable_tasks() const { return !ready.empty() || run_queue.length() != 0; }

    void add_to_trace(const TraceEvent& event) {
        if (trace.is_on()) [[unlikely]]
            stamp_and_add(event);
    }

    RuntimeState& runtime;
    Host& host;  // the scheduler, as running code sees it
    const std::size_t index;
    const std::unique_ptr<Reactor> reactor;  // any thread may wake it, or read its clock
    RunQueue& run_queue;                     // for any thread
    Activity& activity;                      // any thread may read it
    Observer* observer = nullptr;
    ThreadProfile* profile = nullptr;  // if the VM is being profiled
    ReadyTasks ready;
    // What the present step has cost so far, or between two steps, what the last one did.
    Reductions charge = 0;
    // The process that it ran last, or nobody once it has run out of work. Any thread may read it.
    std::atomic<Pid> last_run = Pid::nobody();
    Interpreter interpreter;
    Trace trace;
    ElevationQueue elevations;
    SystemTaskQueue system_tasks;
    // Other threads use parts of these two, as their headers say.
    DirtyJobs dirty_jobs;
    alignas(cache_line_bytes) Timers timers;

private:
    void stamp_and_add(TraceEvent event);
};

}  // namespace joist
