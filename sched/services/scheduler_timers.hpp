// A scheduler's TimerService, and the firing of its timers. A timer is started on this scheduler's
// wheel, and is read or cancelled on whichever wheel its id names. Only that scheduler may use it.
#pragma once

#include "sched/state/scheduler_state.hpp"
#include "vm/host/timer_service.hpp"

namespace joist {

class SchedulerTimers final : public TimerService {
public:
    explicit SchedulerTimers(SchedulerState& own) : own_(own) {}
    SchedulerTimers(const SchedulerTimers&) = delete;
    SchedulerTimers& operator=(const SchedulerTimers&) = delete;
    // Frees the signals of the timers that are still running.
    ~SchedulerTimers();

    TimerId start_timer(const Timer& timer) override;
    std::optional<Instant> read_timer(TimerId timer, ReferenceId owner) override;
    std::optional<Instant> cancel_timer(TimerId timer, ReferenceId owner) override;

    // Fires the timers that are due, up to a limit. If it reaches that, it is behind.
    void fire_due();
    bool is_behind() const { return is_behind_; }
    // Once the VM has stopped: fires the timers of ports that are due, and discards other due ones.
    void fire_due_for_ports(Instant now);

private:
    void fire(TimerId id, const Timer& timer);
    Timers* timers_of(TimerId timer) const;

    SchedulerState& own_;
    bool is_behind_ = false;
};

}  // namespace joist
