// One scheduler's side of the protocol in Idlers: when it searches for work, when it sleeps, and
// when it wakes another to share its load. Only that scheduler may use it.
#pragma once

#include "sched/loop/step_result.hpp"
#include "sched/state/scheduler_state.hpp"

namespace joist {

class IdleControl {
public:
    explicit IdleControl(SchedulerState& own) : own_(own) {}

    void count_work(Reductions used) { backlog_ += used; }
    // The scheduler has picked a process. Others may still be waiting in its run queue.
    void note_busy(bool has_spare_tasks) {
        stop_searching();
        if (has_spare_tasks) {
            ask_for_help();
        } else {
            backlog_ = 0;
        }
    }
    // The scheduler has found nothing to run. Gives `searching` or `idle`.
    StepResult note_idle();
    bool is_searching() const { return is_searching_; }

    // Gives false if work has come meanwhile. `has_held_processes` says that the Observer will give
    // this scheduler a process later, so that the VM is not deadlocked.
    bool fall_asleep(bool has_held_processes);
    void wake_up();

private:
    void stop_searching() {
        if (!is_searching_) return;
        is_searching_ = false;
        own_.runtime.idlers().end_search();
    }
    void ask_for_help();
    void check_for_deadlock();

    SchedulerState& own_;
    Reductions backlog_ = 0;  // the work done since the run queue was last empty
    bool is_searching_ = false;
};

}  // namespace joist
