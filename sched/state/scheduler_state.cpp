#include "sched/state/scheduler_state.hpp"

namespace joist {

SchedulerState::SchedulerState(RuntimeState& shared, Host& own_host, std::size_t own_index,
                               std::unique_ptr<Reactor> own_reactor)
    : runtime(shared),
      host(own_host),
      index(own_index),
      reactor(std::move(own_reactor)),
      run_queue(shared.run_queue(own_index)),
      activity(shared.activity(own_index)),
      interpreter(shared.options().interpreter),
      trace(shared.options().trace_events),
      system_tasks(own_host, shared.system_tasks_left),
      dirty_jobs(own_index),
      timers(own_index, reactor->now()) {}

void SchedulerState::stamp_and_add(TraceEvent event) {
    if (event.start == Instant()) event.start = reactor->now();
    trace.add(event);
}

}  // namespace joist
