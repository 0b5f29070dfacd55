// The design with a run queue for each scheduler. Work moves by stealing, in steal(), and along the
// paths of the migration plan, in emigrate() and immigrate().
//
// A task that is woken stays with the scheduler that woke it, rather than going back to where it
// last ran. Processes that talk to each other thereby share a cache, and a chain of messages takes
// no lock and wakes no thread. Stealing and the plan spread whatever can really run in parallel.
#include "sched/policies/policy.hpp"
#include "vm/assert.hpp"

namespace joist {
namespace {

// A plan is made when one scheduler has used this many slices' reductions since the last.
constexpr Reductions slices_between_plans = 2000;

class PerScheduler final : public Policy {
public:
    explicit PerScheduler(SchedulerState& own)
        : own_(own),
          runtime_(own.runtime),
          balancer_(runtime_.balancer()),
          queue_(own.run_queue),
          period_(slices_between_plans * runtime_.options().interpreter.slice_reductions) {
        adopt_plan();
    }

    void check_balance(Reductions used) override {
        if ((until_plan_ -= used) <= 0) [[unlikely]] {
            if (balancer_.check(version_, own_.reactor->now()))
                own_.add_to_trace({.kind = TraceEvent::Kind::plan, .count = balancer_.active()});
            until_plan_ = period_;
        }
        if (balancer_.version() != version_) [[unlikely]] {
            adopt_plan();
            if (own_.trace.is_on()) trace_paths();
        }
    }

    void migrate(ReadyTasks& ready) override {
        if (!has_paths_) return;
        emigrate(ready);
        for (std::size_t index = 0; index < priority_count; ++index)
            immigrate(static_cast<Priority>(index));
    }

    Task* next_port(ReadyTasks& ready) override {
        if (!is_in_use_) return nullptr;
        if (ready.ports.size() <= 1 && queue_.length(Priority::port) == 0) return ready.ports.pop();
        return queue_.pop_port(std::exchange(ready.ports, {}));
    }

    Task* next_process(ReadyTasks& ready) override {
        if (!is_in_use_) [[unlikely]] {
            emigrate(ready);
            return nullptr;
        }
        if (ready.processes.size() > 1 || queue_.length() != 0)
            return queue_.pop_process(std::exchange(ready.processes, {}));
        return ready.processes.empty() ? steal() : ready.processes.pop();
    }

private:
    void adopt_plan() {
        version_ = balancer_.version();
        paths_ = balancer_.paths_of(own_.index);
        until_plan_ = period_;
        // Ports are evacuated only from a scheduler that is offline or inactive.
        const std::optional<Paths::Path>& ports = paths_[index_of(Priority::port)].emigration;
        is_in_use_ = !ports || !ports->evacuates;
        has_paths_ = std::ranges::any_of(
            paths_, [](const Paths& paths) { return paths.emigration || paths.immigration; });
    }

    void trace_paths() {
        for (std::size_t index = 0; index < priority_count; ++index) {
            const Paths& paths = paths_[index];
            const auto add = [&](TraceEvent::Kind kind, const Paths::Path& path) {
                own_.add_to_trace({.kind = kind,
                                   .other = path.other,
                                   .priority = static_cast<Priority>(index),
                                   .evacuates = path.evacuates,
                                   .average = static_cast<float>(paths.average)});
            };
            if (paths.emigration) add(TraceEvent::Kind::emigration_path, *paths.emigration);
            if (paths.immigration) add(TraceEvent::Kind::immigration_path, *paths.immigration);
        }
    }

    RunQueue& queue_of(std::size_t scheduler) { return runtime_.run_queue(scheduler); }

    void emigrate(ReadyTasks& ready) {
        std::array<TaskList, priority_count> leaving;
        std::array<std::size_t, priority_count> staying{};
        ReadyTasks rest;
        for (TaskList tasks : {ready.processes, ready.ports}) {
            while (Task* task = tasks.pop()) {
                const std::size_t index = index_of(task->priority);
                const std::optional<Paths::Path>& path = paths_[index].emigration;
                const std::size_t here = queue_.length(task->priority) + staying[index];
                const bool leaves =
                    path &&
                    (path->evacuates || (static_cast<double>(here) > paths_[index].average &&
                                         paths_[index].is_unbalanced(
                                             here, queue_of(path->other).length(task->priority) +
                                                       leaving[index].size())));
                leaves ? leaving[index].push(*task) : rest.push(*task);
                staying[index] += leaves ? 0 : 1;
            }
        }
        ready = rest;
        for (std::size_t index = 0; index < priority_count; ++index)
            send_away(static_cast<Priority>(index), leaving[index]);
    }

    void send_away(Priority priority, TaskList tasks) {
        const std::optional<Paths::Path>& path = paths_[index_of(priority)].emigration;
        if (!path) return;
        if (path->evacuates && queue_.length(priority) != 0) {
            TaskList older = queue_.locked(
                [priority](PriorityQueues& queues) { return queues.take_all(priority); });
            older.append(tasks);
            tasks = older;
        }
        if (tasks.empty()) return;
        JOIST_ASSERT(path->other != own_.index);
        note_migration(
            path->evacuates ? TraceEvent::Kind::evacuation : TraceEvent::Kind::emigration,
            path->other, tasks.size());
        queue_of(path->other).push(tasks);
        runtime_.wake_scheduler(path->other);
    }

    void immigrate(Priority priority) {
        const Paths& paths = paths_[index_of(priority)];
        if (!paths.immigration) return;
        const std::size_t here = queue_.length(priority);
        if (!paths.immigration->evacuates && static_cast<double>(here) >= paths.average) return;
        JOIST_ASSERT(paths.immigration->other != own_.index);
        RunQueue& source = queue_of(paths.immigration->other);
        const std::size_t there = source.length(priority);
        if (there == 0 || !(paths.immigration->evacuates || paths.is_unbalanced(there, here)))
            return;
        const TaskList taken =
            source.locked([priority](PriorityQueues& queues) { return queues.take_one(priority); });
        note_migration(TraceEvent::Kind::immigration, paths.immigration->other, taken.size());
        queue_.push(taken);
    }

    void note_migration(TraceEvent::Kind kind, std::size_t other, std::size_t count) {
        own_.activity.migrations.add(count);
        if (count != 0) own_.add_to_trace({.kind = kind, .other = other, .count = count});
    }

    // From the inactive schedulers first; then from the active ones, from the next one up.
    Task* steal() {
        const std::size_t count = runtime_.scheduler_states().size();
        const std::size_t active = std::max(balancer_.active(), own_.index + 1);
        for (std::size_t turn = 0; turn + 1 < count; ++turn) {
            const std::size_t inactive = count - active;
            const std::size_t victim =
                turn < inactive ? active + turn : (own_.index + 1 + turn - inactive) % active;
            JOIST_ASSERT(victim != own_.index && victim < count);
            const TaskList stolen = queue_of(victim).steal();
            if (stolen.empty()) continue;
            own_.activity.steals.add(stolen.size());
            own_.add_to_trace(
                {.kind = TraceEvent::Kind::steal, .other = victim, .count = stolen.size()});
            // This scheduler had nothing to run, so its reasons to send work away are gone.
            for (Paths& paths : paths_) paths.emigration.reset();
            return queue_.pop_process(stolen);
        }
        return nullptr;
    }

    SchedulerState& own_;
    RuntimeState& runtime_;
    Balancer& balancer_;
    RunQueue& queue_;
    const Reductions period_;
    Reductions until_plan_ = 0;
    std::size_t version_ = 0;
    bool is_in_use_ = true;  // by the plan that it has: online and active
    bool has_paths_ = false;
    SchedulerPaths paths_;
};

}  // namespace

std::unique_ptr<Policy> make_per_scheduler_policy(SchedulerState& own) {
    return std::make_unique<PerScheduler>(own);
}

}  // namespace joist
