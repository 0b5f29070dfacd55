// What a scheduler does in place of its loop once the VM has stopped: it runs ports until they have
// written what they accepted. This is one scheduler's side of the protocol in FinalFlush, and only
// that scheduler may use it.
#pragma once

#include <optional>

#include "sched/loop/io_poller.hpp"
#include "sched/loop/step_result.hpp"
#include "sched/loop/task_runner.hpp"
#include "sched/services/scheduler_timers.hpp"

namespace joist {

class PortShutdown {
public:
    PortShutdown(SchedulerState& own, TaskRunner& runner, IoPoller& poller, SchedulerTimers& timers)
        : own_(own),
          flush_(own.runtime.final_flush()),
          runner_(runner),
          poller_(poller),
          timers_(timers) {}

    StepResult step();
    // When a sleep must end at the latest.
    std::optional<Instant> alarm();

private:
    bool awaits_readers() const;
    void keep_time_for_ports();
    void tell_every_port(Term event);

    SchedulerState& own_;
    FinalFlush& flush_;
    TaskRunner& runner_;
    IoPoller& poller_;
    SchedulerTimers& timers_;
    bool has_left_ = false;
    std::optional<Instant> wound_up_at_;  // set only on the last scheduler to leave
};

}  // namespace joist
