// Where a scheduler's runnable tasks wait, and how they get to other schedulers. There is a policy
// for each of the three designs. Each scheduler has its own policy object, which only it may use.
#pragma once

#include <memory>

#include "sched/state/scheduler_state.hpp"

namespace joist {

class Policy {
public:
    virtual ~Policy() = default;

    // Steps 3 and 4 of the loop. `used` is what the last step cost.
    virtual void check_balance(Reductions /*used*/) {}
    virtual void migrate(ReadyTasks& /*ready*/) {}
    // Steps 7 and 8. Each first queues the ready tasks of its kind, and gives null if there is
    // nothing for this scheduler to run.
    virtual Task* next_port(ReadyTasks& ready) = 0;
    virtual Task* next_process(ReadyTasks& ready) = 0;
};

// One scheduler, and no locks.
std::unique_ptr<Policy> make_single_policy(SchedulerState& own);
// One locked queue for all.
std::unique_ptr<Policy> make_shared_policy(SchedulerState& own);
// A queue for each, with stealing and migration.
std::unique_ptr<Policy> make_per_scheduler_policy(SchedulerState& own);

}  // namespace joist
