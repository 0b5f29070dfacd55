// How a load test wakes a process that waits in one of its natives, as for a reply. Each time it is
// woken, the native checks whether what it waits for has happened. The signal is one that processes
// otherwise ignore, so a late or spare one does no harm. For the scheduler that is the `host`.
#pragma once

#include "vm/host/host.hpp"

namespace joist::load {

inline void wake(Host& host, Pid pid) {
    host.deliver(pid, host.make_signal(SignalKind::port_event, Term::small(0)));
}

inline void wake_at(Host& host, Pid pid, Instant time) {
    host.timers().start_timer(
        {time, pid.term(), host.make_signal(SignalKind::port_event, Term::small(0))});
}

}  // namespace joist::load
