// How a process of high priority gets a reply from a lower one, without priorities ceasing to be
// strict. The one that owes the reply is *elevated*: the asker's scheduler borrows it from its
// queue, and has it handle its signals but run none of its code. Only that scheduler may use this.
//
// 1. Whoever takes a process out of a queue, under that queue's lock, is the only one to touch it.
// 2. If it is still runnable afterwards, it goes back to the same place in the same queue. Being
//    asked therefore makes its next slice neither sooner nor later.
// 3. The first try comes before the asker's scheduler picks another process, so nothing of a lower
//    priority runs there for want of the reply.
// 4. A try finds nothing if the process is running elsewhere, is on a dirty thread, or is between
//    two queues. It is repeated until the asker has taken a reply, or either has ended.
#pragma once

#include "sched/loop/task_runner.hpp"
#include "sched/state/scheduler_state.hpp"

namespace joist {

class Elevator {
public:
    Elevator(SchedulerState& own, TaskRunner& runner) : own_(own), runner_(runner) {}

    // Tries the requests in the scheduler's ElevationQueue that are due.
    void serve();

private:
    bool is_still_owed(const ElevationQueue::Request& request) const;
    bool borrow(Pid pid);

    SchedulerState& own_;
    TaskRunner& runner_;
};

}  // namespace joist
