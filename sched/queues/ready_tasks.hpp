// The tasks that a scheduler has made runnable since its last step. They wait here, where only that
// scheduler's thread may touch them and no lock is needed, until its Policy queues or runs them.
#pragma once

#include "sched/queues/task_list.hpp"

namespace joist {

struct ReadyTasks {
    TaskList processes;
    TaskList ports;

    bool empty() const { return processes.empty() && ports.empty(); }
    void push(Task& task) { (task.priority == Priority::port ? ports : processes).push(task); }
};

}  // namespace joist
