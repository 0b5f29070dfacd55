// How a signal reaches a process or a port, and wakes it. `own` is the scheduler that is sending,
// and these are only for its thread.
//
// The inbox tells exactly one sender that it has woken the receiver, and that sender then owns the
// task. It puts the task among its own ready tasks, not on the scheduler where the task last ran:
// docs/scheduler.md says why.
#pragma once

#include "sched/state/scheduler_state.hpp"
#include "vm/assert.hpp"

namespace joist {

// Each of these takes ownership of the signal, and gives false if the receiver does not exist.
// The port may be null.
bool deliver_to_port(SchedulerState& own, Port* port, Signal* signal);
// The rare cases of deliver_signal(). They are out of line so that the usual one makes no call.
[[gnu::noinline]] bool deliver_in_general(SchedulerState& own, Pid to, Signal* signal);
[[gnu::noinline]] bool drop_signal(SchedulerState& own, Signal* signal);

inline bool deliver_to_process(SchedulerState& own, Process& process, Signal* signal) {
    const Inbox::Pushed pushed = process.inbox.push(signal);
    if (pushed == Inbox::Pushed::refused) [[unlikely]]
        return drop_signal(own, signal);
    if (pushed == Inbox::Pushed::woke) {
        // A process that is suspended stays so, and is queued only to handle its signals.
        const ProcessState state = process.state();
        JOIST_ASSERT(state != ProcessState::running && state != ProcessState::free);
        if (state == ProcessState::waiting) process.set_state(ProcessState::runnable);
        own.ready.processes.push(process);
    }
    return true;
}

// `to` is a process or a port.
inline bool deliver_signal(SchedulerState& own, Pid to, Signal* signal) {
    JOIST_ASSERT(signal != nullptr);
    Process* process = own.runtime.processes().find(to);
    if (process == nullptr || own.observer != nullptr) [[unlikely]]
        return deliver_in_general(own, to, signal);
    return deliver_to_process(own, *process, signal);
}

// Sends the port a `port_event`.
void notify_port(SchedulerState& own, Port& port, Term event);

// Whom the timer's signal would go to now. Empty if it is for a name that nobody has.
std::optional<Pid> addressee_of(RuntimeState& runtime, const Timer& timer);
// False once the process or the port that the timer is for has ended. A name may always be taken.
bool has_receiver(RuntimeState& runtime, const Timer& timer);
// Frees the signal of a timer that will never fire.
void discard_timer(SchedulerState& own, const Timer& timer);

}  // namespace joist
