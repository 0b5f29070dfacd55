// Turns what a scheduler's reactor finds ready into signals to ports. Only that scheduler may use
// it.
//
// The reactor may report while the scheduler is asleep, when no port may be looked up: see Epochs.
// So the reports are kept here until tell_ports() is called.
#pragma once

#include <utility>
#include <vector>

#include "sched/state/scheduler_state.hpp"

namespace joist {

class IoPoller {
public:
    explicit IoPoller(SchedulerState& own);
    IoPoller(const IoPoller&) = delete;
    IoPoller& operator=(const IoPoller&) = delete;

    // Looks, without blocking, for signals from the operating system and for I/O.
    void poll();
    void tell_ports();
    void drop_reports() { reports_.clear(); }

private:
    SchedulerState& own_;
    std::vector<std::pair<Term, unsigned>> reports_;  // each a port and its Reactor::Readiness
};

}  // namespace joist
