#include "vm/proc/termination.hpp"

#include "vm/ets/ownership.hpp"
#include "vm/proc/acceptance.hpp"
#include "vm/proc/signalling.hpp"
#include "vm/proc/suspension.hpp"

namespace joist {
namespace {

void notify(Context& context, const Ties& ties, Term reason) {
    Host& host = context.host();
    const Pid self = context.process().pid;
    for (const auto& [other, link] : ties.links) {
        if (link.is_active())
            send_exit(context, other, SignalKind::link_exit, self,
                      link.came_late ? "noproc"_atom : reason);
    }
    for (const auto& [id, watcher] : ties.watchers) {
        const Term reference = make_reference(context.heap(), id);
        signal_to(host, watcher.other, SignalKind::down,
                  down_message(context.heap(), reference, self.term(), watcher.name,
                               watcher.came_late ? "noproc"_atom : reason));
    }
    for (const auto& [id, watched] : ties.watching) {
        if (watched.other == Pid::nobody()) continue;
        signal_to(host, watched.other, SignalKind::demonitor, make_reference(context.heap(), id));
    }
}

}  // namespace

void terminate(Context& context, ActiveHeap& heap, const ExitCause& cause) {
    Process& self = context.process();
    Host& host = context.host();
    self.set_state(ProcessState::exiting);
    const Inbox::Batch late = self.inbox.close();
    if (late.first != nullptr) {
        accept_signals(
            context, heap, late,
            cause.kind == ExitCause::Kind::signal ? Ending::by_signal : Ending::by_itself);
    }
    if (self.receive_timer != TimerId::none)
        host.cancel_timer(self.receive_timer, ReferenceId::none);
    const Ties* ties = self.ties_if_any();
    if (ties != nullptr && ties->has_owned_tables) ets::leave_tables(context);
    host.process_ended(self, cause);

    if (ties != nullptr) {
        tell_suspenders(context, Progress::ended);
        resume_all(context);
        const bool with_trace = cause.kind == ExitCause::Kind::error;
        notify(context, *ties, with_trace ? heap.tuple({cause.reason, cause.trace}) : cause.reason);
    }
    heap.release();
    self.release(host.blocks());
}

}  // namespace joist
