// The design with one locked run queue, from which every online scheduler takes the next task.
#include "sched/policies/policy.hpp"

namespace joist {
namespace {

class Shared final : public Policy {
public:
    explicit Shared(SchedulerState& own) : own_(own), queue_(own.run_queue) {}

    Task* next_port(ReadyTasks& ready) override {
        const TaskList ports = std::exchange(ready.ports, {});
        return own_.is_active() ? queue_.pop_port(ports) : leave_to_others(ports);
    }

    Task* next_process(ReadyTasks& ready) override {
        const TaskList processes = std::exchange(ready.processes, {});
        if (!own_.is_active()) return leave_to_others(processes);
        return processes.empty() && queue_.length() == 0 ? nullptr : queue_.pop_process(processes);
    }

private:
    // The first scheduler is always online.
    Task* leave_to_others(TaskList tasks) {
        if (!tasks.empty()) queue_.push(tasks);
        if (queue_.length() != 0) own_.runtime.wake_scheduler(0);
        return nullptr;
    }

    SchedulerState& own_;
    RunQueue& queue_;
};

}  // namespace

std::unique_ptr<Policy> make_shared_policy(SchedulerState& own) {
    return std::make_unique<Shared>(own);
}

}  // namespace joist
