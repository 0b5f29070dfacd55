#include "sched/services/scheduler_system.hpp"

namespace joist {

SystemInfo SchedulerSystem::info() {
    ProcessTable& table = runtime_.processes();
    return {runtime_.scheduler_states().size(),
            runtime_.balancer().online(),
            runtime_.dirty_queue(DirtyThreadKind::cpu).usual_threads(),
            runtime_.dirty_queue(DirtyThreadKind::io).usual_threads(),
            runtime_.options().usable_cpus,
            own_.index + 1,
            table.count(),
            table.limit(),
            runtime_.ports().limit(),
            meter_.process_bytes(),
            runtime_.depot().shared_bytes()};
}

// Only a scheduler itself can see the tasks that it has made ready in this step.
std::vector<SchedulerStatistics> SchedulerSystem::scheduler_statistics() {
    std::vector<SchedulerStatistics> all = runtime_.scheduler_statistics();
    all[own_.index].queue_length += own_.ready.processes.size() + own_.ready.ports.size();
    return all;
}

std::size_t SchedulerSystem::set_online(std::size_t count) {
    own_.add_to_trace({.kind = TraceEvent::Kind::plan, .count = count});
    return runtime_.balancer().set_online(count);
}

void SchedulerSystem::halt(int exit_code, std::optional<Duration> time_to_flush) {
    if (time_to_flush) runtime_.final_flush().limit_to(*time_to_flush);
    runtime_.stop({Outcome::Kind::halted, exit_code});
}

}  // namespace joist
