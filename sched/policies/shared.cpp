#include "sched/scheduler.hpp"

namespace joist {
namespace {

class Shared final : public Policy {
public:
    explicit Shared(Scheduler& scheduler) : scheduler_(scheduler), queue_(scheduler.run_queue()) {}

    Task* next_port(Ready& ready) override {
        const TaskList ports = std::exchange(ready.ports, {});
        return scheduler_.is_active() ? queue_.pop_port(ports) : leave_to_others(ports);
    }

    Task* next_process(Ready& ready) override {
        const TaskList processes = std::exchange(ready.processes, {});
        if (!scheduler_.is_active()) return leave_to_others(processes);
        return processes.empty() && queue_.length() == 0 ? nullptr : queue_.pop_process(processes);
    }

private:
    // The first scheduler is always online.
    Task* leave_to_others(TaskList tasks) {
        if (!tasks.empty()) queue_.push(tasks);
        if (queue_.length() != 0) scheduler_.runtime().rouse(0);
        return nullptr;
    }

    Scheduler& scheduler_;
    RunQueue& queue_;
};

}  // namespace

std::unique_ptr<Policy> make_shared_policy(Scheduler& scheduler) {
    return std::make_unique<Shared>(scheduler);
}

}  // namespace joist
