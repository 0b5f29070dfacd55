#include "sched/loop/io_poller.hpp"

#include "sched/state/delivery.hpp"
#include "vm/assert.hpp"

namespace joist {

IoPoller::IoPoller(SchedulerState& own) : own_(own) {
    own.reactor->on_ready = [this](Term port, unsigned readiness) {
        JOIST_ASSERT(port.is_port());
        reports_.emplace_back(port, readiness);
    };
}

void IoPoller::poll() {
    if (own_.runtime.has_os_signals()) [[unlikely]]
        own_.runtime.deliver_os_signals(own_.host);
    if (own_.reactor->expects_io()) own_.reactor->poll();
    tell_ports();
}

void IoPoller::tell_ports() {
    for (const auto& [port, readiness] : reports_) {
        deliver_signal(own_, Pid(port),
                       own_.host.make_signal(SignalKind::port_event, Term::small(readiness)));
    }
    reports_.clear();
}

}  // namespace joist
