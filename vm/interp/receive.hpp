// Ending a receive, which both its own instructions and an exception may do. For a scheduler's
// thread.
#pragma once

#include "vm/interp/machine.hpp"

namespace joist {

inline void stop_receive_timer(Machine& machine) {
    Process& process = machine.process();
    process.timed_out = false;
    if (process.receive_timer == TimerId::none) return;
    machine.host().timers().cancel_timer(std::exchange(process.receive_timer, TimerId::none),
                                         ReferenceId::none);
}

// Ends a receive that has taken no message.
inline void leave_receive(Machine& machine) {
    machine.process().mailbox.rewind(machine.active_heap());
    stop_receive_timer(machine);
}

}  // namespace joist
