#include "sched/scheduler.hpp"

namespace joist {
namespace {

class Single final : public Policy {
public:
    explicit Single(PriorityQueues& queues) : queues_(queues) {}

    Task* next_port(Ready& ready) override {
        queues_.push(std::exchange(ready.ports, {}));
        return queues_.pop_port();
    }

    Task* next_process(Ready& ready) override {
        queues_.push(std::exchange(ready.processes, {}));
        return queues_.pop_process();
    }

private:
    PriorityQueues& queues_;
};

}  // namespace

std::unique_ptr<Policy> make_single_policy(Scheduler& scheduler) {
    return std::make_unique<Single>(scheduler.run_queue().unlocked());
}

}  // namespace joist
