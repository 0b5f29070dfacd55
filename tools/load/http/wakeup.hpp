// A native of a load test that waits looks at shared state each time that its process is woken. It
// is woken with a signal that processes ignore, so one that comes late does no harm.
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
