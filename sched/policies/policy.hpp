// Where a scheduler's runnable tasks wait, and how they get to other schedulers. Each scheduler has
// its own policy object, which only it may use.
//
// A task that a scheduler makes ready waits in a private list until that scheduler's next step.
#pragma once

#include <memory>

#include "sched/queues/run_queue.hpp"
#include "vm/native_api/native.hpp"

namespace joist {

class Scheduler;

enum class PolicyKind : std::uint8_t { per_scheduler, shared, single };

struct Ready {
    TaskList processes;
    TaskList ports;

    void push(Task& task) { (task.priority == Priority::port ? ports : processes).push(task); }
};

class Policy {
public:
    virtual ~Policy() = default;

    virtual void check_balance(Reductions /*used*/) {}
    virtual void migrate(Ready& /*ready*/) {}
    // Each takes in the tasks of its kind that are ready. Null if there is nothing to run here.
    virtual Task* next_port(Ready& ready) = 0;
    virtual Task* next_process(Ready& ready) = 0;
};

// One scheduler, and no locks.
std::unique_ptr<Policy> make_single_policy(Scheduler& scheduler);
// One locked queue for all.
std::unique_ptr<Policy> make_shared_policy(Scheduler& scheduler);
// A queue for each, with stealing and migration.
std::unique_ptr<Policy> make_per_scheduler_policy(Scheduler& scheduler);

}  // namespace joist
