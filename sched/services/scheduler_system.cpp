#include "sched/services/scheduler_system.hpp"

#include <array>

namespace joist {
namespace {

Term name_of_task(const Task& task) {
    return task.priority == Priority::port ? static_cast<const Port&>(task).id
                                           : static_cast<const Process&>(task).pid.term();
}

}  // namespace

SystemInfo SchedulerSystem::info() {
    ProcessTable& table = runtime_.processes();
    return {runtime_.scheduler_states().size(),
            runtime_.balancer().online(),
            runtime_.balancer().active(),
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
    SchedulerStatistics& mine = all[own_.index];
    mine.queue_length += own_.ready.processes.size() + own_.ready.ports.size();
    own_.ready.processes.each(
        [&mine](const Task& task) { ++mine.queue_lengths[index_of(task.priority)]; });
    mine.queue_lengths[index_of(Priority::port)] += own_.ready.ports.size();
    return all;
}

// The tasks that this scheduler has made ready are listed at the tails that they are about to join.
// The one queue of the policy `shared` counts as the first scheduler's.
std::vector<QueuedTask> SchedulerSystem::run_queue(std::size_t scheduler, std::size_t most) {
    std::array<std::vector<QueuedTask>, PriorityQueues::queue_index(Priority::port) + 1> lists;
    const auto add = [&lists, most](const Task& task, std::size_t turns) {
        std::vector<QueuedTask>& list = lists[PriorityQueues::queue_index(task.priority)];
        if (list.size() < most) list.push_back({name_of_task(task), task.priority, turns});
    };
    if (scheduler == 0 || runtime_.options().policy != PolicyKind::shared) {
        runtime_.run_queue(scheduler).locked([&add, most](const PriorityQueues& queues) {
            queues.each([&add](const Task& task) { add(task, task.turns_to_wait); }, most);
        });
    }
    if (scheduler == own_.index) {
        for (const TaskList& ready : {own_.ready.processes, own_.ready.ports})
            ready.each([&add](const Task& task) {
                add(task, PriorityQueues::turns_on_entry(task.priority));
            });
    }
    std::vector<QueuedTask> all;
    for (const std::vector<QueuedTask>& list : lists)
        all.insert(all.end(), list.begin(), list.end());
    return all;
}

WheelView SchedulerSystem::timing_wheel(std::size_t scheduler) {
    return runtime_.scheduler_states()[scheduler]->timers.view();
}

PriorityPlan SchedulerSystem::plan_migration(std::span<const std::size_t> longest) {
    std::vector<Load> loads(longest.size());
    for (std::size_t i = 0; i < loads.size(); ++i)
        loads[i].longest[index_of(Priority::normal)] = longest[i];
    return view_of(loads, joist::plan_migration(loads, loads.size()), Priority::normal);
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
