#include "sched/state/delivery.hpp"

namespace joist {

bool deliver_to_port(SchedulerState& own, Port* port, Signal* signal) {
    JOIST_ASSERT(signal != nullptr);
    const Inbox::Pushed pushed =
        port != nullptr ? port->inbox.push(signal) : Inbox::Pushed::refused;
    if (pushed == Inbox::Pushed::refused) return drop_signal(own, signal);
    if (pushed == Inbox::Pushed::woke) {
        JOIST_ASSERT(!port->is_finished);
        own.ready.ports.push(*port);
    }
    return true;
}

bool deliver_in_general(SchedulerState& own, Pid to, Signal* signal) {
    if (own.observer != nullptr) own.observer->note_delivery(to, *signal);
    if (to.term().is_port())
        return deliver_to_port(own, own.runtime.ports().find(to.term()), signal);
    Process* process = own.runtime.processes().find(to);
    return process != nullptr ? deliver_to_process(own, *process, signal)
                              : drop_signal(own, signal);
}

bool drop_signal(SchedulerState& own, Signal* signal) {
    signal->destroy(own.host.blocks());
    return false;
}

void notify_port(SchedulerState& own, Port& port, Term event) {
    JOIST_ASSERT(event.is_size() || event.is_atom());
    deliver_to_port(own, &port, own.host.make_signal(SignalKind::port_event, event));
}

std::optional<Pid> addressee_of(RuntimeState& runtime, const Timer& timer) {
    return timer.to.is_atom() ? runtime.registry().whereis(timer.to) : Pid(timer.to);
}

bool has_receiver(RuntimeState& runtime, const Timer& timer) {
    if (timer.to.is_port()) return runtime.ports().find(timer.to) != nullptr;
    return !timer.to.is_pid() || runtime.processes().contains(Pid(timer.to));
}

void discard_timer(SchedulerState& own, const Timer& timer) {
    if (timer.signal != nullptr) timer.signal->destroy(own.host.blocks());
}

}  // namespace joist
