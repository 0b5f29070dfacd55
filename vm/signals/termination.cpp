#include "vm/signals/termination.hpp"

#include "vm/assert.hpp"
#include "vm/native_api/work.hpp"
#include "vm/signals/ets_ownership.hpp"
#include "vm/signals/incoming.hpp"
#include "vm/signals/outgoing.hpp"
#include "vm/signals/suspension.hpp"
#include "vm/store/shared_state.hpp"

namespace joist {
namespace {

// Tells up to `most` of the others that the process has ended, and forgets them. Says whether that
// was all.
bool notify(auto send, Arena& arena, Pid self, Links& links, Monitors& monitors, Term reason,
            std::size_t most) {
    const auto each_of = [&most](auto& others, auto tell) {
        for (; most != 0 && !others.empty(); --most, others.erase(others.begin()))
            tell(others.begin()->first, others.begin()->second);
        return others.empty();
    };
    const auto tell_linked = [&](Pid other, const Link& link) {
        if (!link.is_active()) return;
        send(other, SignalKind::link_exit,
             arena.tuple({"EXIT"_atom, self.term(), link.came_late ? "noproc"_atom : reason}));
    };
    const auto tell_watcher = [&](ReferenceId id, const Monitor& watcher) {
        send(watcher.other, SignalKind::down,
             down_message(arena, make_reference(arena, id), self.term(), watcher.name,
                          watcher.came_late ? "noproc"_atom : reason));
    };
    const auto tell_watched = [&](ReferenceId id, const OwnMonitor& watched) {
        if (watched.other != Pid::nobody())
            send(watched.other, SignalKind::demonitor, make_reference(arena, id));
    };
    return each_of(links.peers, tell_linked) && each_of(monitors.monitored_by, tell_watcher) &&
           each_of(monitors.monitoring, tell_watched);
}

auto through(Host& host) {
    return [&host](Pid to, SignalKind kind, Term term) { signal_to(host, to, kind, term); };
}

Term whole_reason(Arena& arena, const ExitCause& cause) {
    return cause.kind == ExitCause::Kind::error ? arena.tuple({cause.reason, cause.trace})
                                                : cause.reason;
}

class SendExitSignals final : public SystemTask {
public:
    SendExitSignals(Pid self, Links links, Monitors monitors, StoredTerm reason)
        : self_(self),
          links_(std::move(links)),
          monitors_(std::move(monitors)),
          reason_(std::move(reason)) {}

    bool take_turn(Host& host) override {
        LooseArena arena;
        return notify(through(host), arena, self_, links_, monitors_, reason_.view(),
                      std::min(most_items, 1 + long_work / (1 + reason_.words())));
    }
    bool sends_signals() const override { return true; }

private:
    Pid self_;
    Links links_;
    Monitors monitors_;
    StoredTerm reason_;
};

class FreeMessages final : public SystemTask {
public:
    FreeMessages(Signal* messages, BlockCache& blocks) : messages_(messages), blocks_(blocks) {}
    ~FreeMessages() override { Signal::destroy_chain(messages_, blocks_); }

    bool take_turn(Host& /*host*/) override {
        for (std::size_t left = most_items; left != 0 && messages_ != nullptr; --left)
            std::exchange(messages_, messages_->following())->destroy(blocks_);
        return messages_ == nullptr;
    }

private:
    Signal* messages_;
    BlockCache& blocks_;
};

bool has_long_exit_signals(const ProcessExtension& extension, const ExitCause& cause) {
    const std::size_t others =
        extension.links.peers.size() + extension.monitors.monitored_by.size();
    return cause.reason.is_pointer() && others != 0 &&
           std::min(others, SystemTask::most_items) * natives::work::whole_size(cause.reason) >=
               long_work;
}

}  // namespace

bool is_long_to_end(const ProcessExtension& extension, const ExitCause& cause) {
    constexpr std::size_t steps_per_table = 512;
    return extension.accounting.tables_owned * steps_per_table >= long_work ||
           has_long_exit_signals(extension, cause);
}

void prepare_to_end(Context& context, const ExitCause& cause) {
    Worker& worker = context.worker();
    Process& self = context.process();
    ProcessExtension& extension = self.extension();
    if (extension.accounting.tables_owned != 0) ets::delete_heirless_tables(context);
    if (!has_long_exit_signals(extension, cause)) return;
    const auto keep = [&](Pid to, SignalKind kind, Term term) {
        extension.pending.exit_signals.emplace_back(
            to, Signal::create(worker.blocks(), worker.copier(), kind, term));
    };
    notify(keep, context.heap(), self.pid, extension.links, extension.monitors,
           whole_reason(context.heap(), cause), SystemTask::most_items);
}

void terminate(Context& context, ActiveHeap& heap, const ExitCause& cause) {
    Process& self = context.process();
    Host& host = context.host();
    JOIST_ASSERT(!self.inbox.is_closed() && cause.reason.is_value());
    self.set_state(ProcessState::exiting);
    const Inbox::Batch late = self.inbox.close();
    if (late.first != nullptr) {
        accept_signals(
            context, heap, late,
            cause.kind == ExitCause::Kind::signal ? Exiting::by_signal : Exiting::by_itself);
    }
    if (self.receive_timer != TimerId::none)
        host.timers().cancel_timer(self.receive_timer, ReferenceId::none);
    ProcessExtension* extension = self.extension_if_any();
    if (extension != nullptr && extension->accounting.tables_owned != 0) ets::leave_tables(context);
    host.processes().process_ended(self, cause);

    if (extension != nullptr) {
        tell_suspenders(context, SuspendeeState::ended);
        resume_all(context);
        if (extension->accounting.wall_time_requests != 0)
            host.shared().wall_time_requests -= extension->accounting.wall_time_requests;
        for (const auto& [to, signal] : std::exchange(extension->pending.exit_signals, {}))
            host.deliver(to, signal);
        const Term reason = whole_reason(heap, cause);
        if (!notify(through(host), heap, self.pid, extension->links, extension->monitors, reason,
                    SystemTask::most_items))
            host.processes().schedule_system_task(std::make_unique<SendExitSignals>(
                self.pid, std::move(extension->links), std::move(extension->monitors),
                StoredTerm(host.copier(), reason)));
    }
    if (self.mailbox.size() > SystemTask::most_items) [[unlikely]]
        host.processes().schedule_system_task(
            std::make_unique<FreeMessages>(self.mailbox.give_up(), host.blocks()));
    heap.release();
    self.release(host.blocks());
}

}  // namespace joist
