// The design with one scheduler, whose run queue needs no lock.
#include "sched/policies/policy.hpp"

namespace joist {
namespace {

class Single final : public Policy {
public:
    explicit Single(PriorityQueues& queues) : queues_(queues) {}

    Task* next_port(ReadyTasks& ready) override {
        queues_.push(std::exchange(ready.ports, {}));
        return queues_.pop_port();
    }

    Task* next_process(ReadyTasks& ready) override {
        queues_.push(std::exchange(ready.processes, {}));
        return queues_.pop_process();
    }

private:
    PriorityQueues& queues_;
};

}  // namespace

std::unique_ptr<Policy> make_single_policy(SchedulerState& own) {
    return std::make_unique<Single>(own.run_queue.unlocked());
}

}  // namespace joist
