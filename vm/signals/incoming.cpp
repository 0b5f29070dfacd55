#include "vm/signals/incoming.hpp"

#include "vm/assert.hpp"
#include "vm/signals/rpc.hpp"

namespace joist {
namespace {

class SignalHandler {
public:
    SignalHandler(Context& context, ActiveHeap& heap, Ending ending)
        : context_(context), self_(context.process()), heap_(heap), ending_(ending) {}

    Accepted take_accepted() { return std::move(accepted_); }

    void accept(Signal* signal) {
        switch (handle(signal)) {
        case Outcome::drop: signal->destroy(context_.host().blocks()); break;
        case Outcome::keep_term: heap_.adopt(signal, signal->handles); break;
        case Outcome::keep_signal: break;
        case Outcome::message:
            signal->next = nullptr;
            self_.mailbox.append(signal, signal, 1);
            self_.has_wake_event = true;
            break;
        }
    }

private:
    enum class Outcome : std::uint8_t { drop, keep_term, keep_signal, message };

    // Acts on the signal, and says what is to become of its block. It may put another signal in its
    // place.
    Outcome handle(Signal*& signal) {
        const Term term = signal->term;
        switch (signal->kind) {
        case SignalKind::message: return Outcome::message;
        case SignalKind::aliased: signal->term = term[1]; return on_aliased(term[0]);
        case SignalKind::table_gift:
            ++self_.accounting().tables_owned;
            return term.is_nil() ? Outcome::drop : Outcome::message;
        case SignalKind::exit: return on_exit(Pid(term[1]), term[2]);
        case SignalKind::link_exit: return on_link_exit(Pid(term[1]), term[2]);
        case SignalKind::down: return on_down(signal);
        case SignalKind::reply: return on_reply(term);
        case SignalKind::dirty_call: return on_dirty_call_done(signal);
        case SignalKind::link:
            self_.links().peers.try_emplace(Pid(term), Link{0, was_killed()});
            break;
        case SignalKind::unlink: on_unlink(Pid(term[0]), term[1]); break;
        case SignalKind::unlink_ack: on_unlink_ack(Pid(term[0]), term[1]); break;
        case SignalKind::monitor:
            self_.monitors().monitored_by.emplace(reference_id(term[1]),
                                                  Monitor{Pid(term[0]), term[2], was_killed()});
            break;
        case SignalKind::demonitor: self_.monitors().monitored_by.erase(reference_id(term)); break;
        case SignalKind::timeout: on_timeout(TimerId{term.size_value()}); break;
        case SignalKind::query: on_query(term); break;
        case SignalKind::long_query: return on_long_query(term);
        case SignalKind::port_command:
        case SignalKind::port_sync:
        case SignalKind::port_call: break;
        case SignalKind::port_event: self_.has_wake_event = true; break;
        }
        return Outcome::drop;
    }

    bool was_killed() const { return ending_ == Ending::by_signal; }

    Outcome die(Term reason) {
        if (ending_ != Ending::no) return Outcome::drop;
        ending_ = Ending::by_signal;
        accepted_.exit_reason = reason;
        return Outcome::keep_term;
    }

    Outcome on_exit(Pid from, Term reason) {
        if (reason == "kill"_atom) return die("killed"_atom);
        if (self_.traps_exits) return Outcome::message;
        return reason == "normal"_atom && from != self_.pid ? Outcome::drop : die(reason);
    }

    Outcome on_link_exit(Pid from, Term reason) {
        const auto removed = self_.links().peers.extract(from);
        if (removed.empty() || !removed.mapped().is_active()) return Outcome::drop;
        if (self_.traps_exits) return Outcome::message;
        return reason == "normal"_atom ? Outcome::drop : die(reason);
    }

    Outcome on_aliased(Term reference) {
        Monitors& monitors = self_.monitors();
        const ReferenceId id = reference_id(reference);
        if (const auto watch = monitors.monitoring.find(id);
            watch != monitors.monitoring.end() && watch->second.alias != Alias::none) {
            if (watch->second.alias == Alias::until_either) demonitor(context_, reference);
            return Outcome::message;
        }
        const auto alias = monitors.aliases.find(id);
        if (alias == monitors.aliases.end()) return Outcome::drop;
        if (alias->second == Alias::until_reply) monitors.aliases.erase(alias);
        return Outcome::message;
    }

    Outcome on_down(Signal*& signal) {
        const Term down = signal->term;
        const auto removed = self_.monitors().monitoring.extract(reference_id(down[1]));
        if (removed.empty()) return Outcome::drop;
        // The sender keeps only the id of the reference.
        if (removed.mapped().began_as_alias) set_reference_note(down[1], self_.pid.term());
        if (const std::unique_ptr<StoredTerm>& tag = removed.mapped().tag) {
            const Term tagged = heap_.tuple({tag->view(), down[1], down[2], down[3], down[4]});
            Host& host = context_.host();
            std::exchange(signal, host.make_signal(SignalKind::down, tagged))
                ->destroy(host.blocks());
        }
        return Outcome::message;
    }

    void on_unlink(Pid from, Term number) {
        auto& links = self_.links().peers;
        const auto position = links.find(from);
        if (position != links.end() && position->second.is_active()) links.erase(position);
        signal_to(context_.host(), from, SignalKind::unlink_ack,
                  heap_.tuple({self_.pid.term(), number}));
    }

    void on_unlink_ack(Pid from, Term number) {
        auto& links = self_.links().peers;
        const auto position = links.find(from);
        if (position != links.end() && position->second.unlinking == number.small_value()) {
            links.erase(position);
        }
    }

    Outcome on_reply(Term value) {
        JOIST_ASSERT(value.is_value());
        accepted_.reply = value;
        self_.has_wake_event = true;
        self_.replies_taken.store(
            static_cast<std::uint8_t>(self_.replies_taken.load(std::memory_order_relaxed) + 1),
            std::memory_order_relaxed);
        return Outcome::keep_term;
    }

    // Rule 4 of DirtyCall.
    Outcome on_dirty_call_done(Signal* signal) {
        JOIST_ASSERT(self_.is_in_dirty_call);
        self_.is_in_dirty_call = false;
        self_.has_wake_event = true;
        std::shared_ptr<DirtyCall>& call = self_.pending().dirty_call;
        if (call->native == nullptr) {
            call.reset();
            return Outcome::drop;
        }
        signal->next = nullptr;
        call->prepared_signal = signal;
        return Outcome::keep_signal;
    }

    // The timer of an earlier receive may have fired just before it was cancelled.
    void on_timeout(TimerId timer) {
        if (timer != self_.receive_timer) return;
        self_.receive_timer = TimerId::none;
        self_.timed_out = true;
    }

    void on_query(Term query) {
        const bool is_awaited = query[0].is_pid();
        const Term answer = ending_ != Ending::no && is_awaited
                                ? query[3]
                                : undisguise<RpcFunction>(query[1])(context_, query[2]);
        if (is_awaited) signal_to(context_.host(), Pid(query[0]), SignalKind::reply, answer);
    }

    Outcome on_long_query(Term query) {
        if (ending_ != Ending::no) {
            on_query(query);
        } else if (self_.rpc_cooldown != RpcCooldown::none || !accepted_.long_queries.empty() ||
                   !LongRpcRequest(query).try_to_answer(context_)) {
            accepted_.long_queries.push_back(query);
            return Outcome::keep_term;
        }
        return Outcome::drop;
    }

    Context& context_;
    Process& self_;
    ActiveHeap& heap_;
    Ending ending_;
    Accepted accepted_;
};

}  // namespace

Accepted accept_signals(Context& context, ActiveHeap& heap, const Inbox::Batch& batch,
                        Ending ending) {
    SignalHandler handler(context, heap, ending);
    JOIST_ASSERT(context.has_host());
    JOIST_ASSERT((ending != Ending::no) == context.process().inbox.is_closed());
    for (Signal* signal = batch.first; signal != nullptr;) {
        handler.accept(std::exchange(signal, signal->following()));
    }
    return handler.take_accepted();
}

}  // namespace joist
