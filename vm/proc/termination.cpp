#include "vm/proc/termination.hpp"

#include "vm/ets/ownership.hpp"
#include "vm/natives/work.hpp"
#include "vm/proc/acceptance.hpp"
#include "vm/proc/signalling.hpp"
#include "vm/proc/suspension.hpp"
#include "vm/store/stores.hpp"

namespace joist {
namespace {

// Tells up to `most` of the others that the process has ended, and forgets them. Says whether that
// was all.
bool notify(auto send, Arena& arena, Pid self, Ties& ties, Term reason, std::size_t most) {
    const auto each_of = [&most](auto& others, auto tell) {
        for (; most != 0 && !others.empty(); --most, others.erase(others.begin()))
            tell(others.begin()->first, others.begin()->second);
        return others.empty();
    };
    const auto tell_linked = [&](Pid other, const Ties::Link& link) {
        if (!link.is_active()) return;
        send(other, SignalKind::link_exit,
             arena.tuple({"EXIT"_atom, self.term(), link.came_late ? "noproc"_atom : reason}));
    };
    const auto tell_watcher = [&](ReferenceId id, const Ties::Monitor& watcher) {
        send(watcher.other, SignalKind::down,
             down_message(arena, make_reference(arena, id), self.term(), watcher.name,
                          watcher.came_late ? "noproc"_atom : reason));
    };
    const auto tell_watched = [&](ReferenceId id, const Ties::Watch& watched) {
        if (watched.other != Pid::nobody())
            send(watched.other, SignalKind::demonitor, make_reference(arena, id));
    };
    return each_of(ties.links, tell_linked) && each_of(ties.watchers, tell_watcher) &&
           each_of(ties.watching, tell_watched);
}

auto through(Host& host) {
    return [&host](Pid to, SignalKind kind, Term term) { signal_to(host, to, kind, term); };
}

Term whole_reason(Arena& arena, const ExitCause& cause) {
    return cause.kind == ExitCause::Kind::error ? arena.tuple({cause.reason, cause.trace})
                                                : cause.reason;
}

class Notifying final : public Chore {
public:
    Notifying(Pid self, Ties& ties, StoredTerm reason) : self_(self), reason_(std::move(reason)) {
        ties_.links.swap(ties.links);
        ties_.watchers.swap(ties.watchers);
        ties_.watching.swap(ties.watching);
    }

    bool take_turn(Host& host) override {
        LooseArena arena;
        return notify(through(host), arena, self_, ties_, reason_.view(),
                      std::min(most_items, 1 + long_work / (1 + reason_.words())));
    }
    bool sends_signals() const override { return true; }

private:
    Pid self_;
    Ties ties_;
    StoredTerm reason_;
};

class Shredding final : public Chore {
public:
    Shredding(Signal* messages, BlockCache& blocks) : messages_(messages), blocks_(blocks) {}
    ~Shredding() override { Signal::destroy_chain(messages_, blocks_); }

    bool take_turn(Host& /*host*/) override {
        for (std::size_t left = most_items; left != 0 && messages_ != nullptr; --left)
            std::exchange(messages_, messages_->following())->destroy(blocks_);
        return messages_ == nullptr;
    }

private:
    Signal* messages_;
    BlockCache& blocks_;
};

bool has_long_farewells(const Ties& ties, const ExitCause& cause) {
    const std::size_t others = ties.links.size() + ties.watchers.size();
    return cause.reason.is_pointer() && others != 0 &&
           std::min(others, Chore::most_items) * natives::work::whole_size(cause.reason) >=
               long_work;
}

}  // namespace

bool is_long_to_end(const Ties& ties, const ExitCause& cause) {
    constexpr std::size_t steps_per_table = 512;
    return ties.tables_owned * steps_per_table >= long_work || has_long_farewells(ties, cause);
}

void prepare_to_end(Context& context, const ExitCause& cause) {
    Worker& worker = context.worker();
    Process& self = context.process();
    Ties& ties = self.ties();
    if (ties.tables_owned != 0) ets::delete_heirless_tables(context);
    if (!has_long_farewells(ties, cause)) return;
    const auto keep = [&](Pid to, SignalKind kind, Term term) {
        ties.farewells.emplace_back(to,
                                    Signal::create(worker.blocks(), worker.copier(), kind, term));
    };
    notify(keep, context.heap(), self.pid, ties, whole_reason(context.heap(), cause),
           Chore::most_items);
}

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
    Ties* ties = self.ties_if_any();
    if (ties != nullptr && ties->tables_owned != 0) ets::leave_tables(context);
    host.process_ended(self, cause);

    if (ties != nullptr) {
        tell_suspenders(context, Progress::ended);
        resume_all(context);
        if (ties->wall_time_requests != 0)
            host.stores().wall_time_requests -= ties->wall_time_requests;
        for (const auto& [to, signal] : std::exchange(ties->farewells, {}))
            host.deliver(to, signal);
        const Term reason = whole_reason(heap, cause);
        if (!notify(through(host), heap, self.pid, *ties, reason, Chore::most_items))
            host.take_on(
                std::make_unique<Notifying>(self.pid, *ties, StoredTerm(host.copier(), reason)));
    }
    if (self.mailbox.size() > Chore::most_items) [[unlikely]]
        host.take_on(std::make_unique<Shredding>(self.mailbox.give_up(), host.blocks()));
    heap.release();
    self.release(host.blocks());
}

}  // namespace joist
