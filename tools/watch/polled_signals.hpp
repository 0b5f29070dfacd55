// What SignalWatch does, for a simulation, which no other thread may touch: Ctrl-C and SIGTERM
// stop the VM, and SIGUSR1 prints its processes. A second Ctrl-C ends the program at once.
#pragma once

#include "sched/runtime.hpp"

namespace joist {

class PolledSignals {
public:
    PolledSignals();

    // For the simulation's thread, between two steps: acts on the signals that have come.
    void poll(Runtime& runtime) const;
    // For any thread.
    bool is_interrupted() const;
};

}  // namespace joist
