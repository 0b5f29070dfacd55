#include "vm/signals/incoming.hpp"

#include "vm/assert.hpp"
#include "vm/signals/rpc.hpp"

namespace joist {
namespace {

class SignalHandler {
public:
    SignalHandler(Context& context, ActiveHeap& heap, Exiting ending)
        : context_(context), self_(context.process()), heap_(heap), ending_(ending) {}

    Accepted take_accepted() { return std::move(accepted_); }

    void accept(Signal* signal) {
        switch (handle(signal)) {
        case Disposition::drop: signal->destroy(context_.host().blocks()); break;
        case Disposition::keep_term: heap_.adopt(signal, signal->handles); break;
        case Disposition::keep_signal: break;
        case Disposition::message:
            signal->next = nullptr;
            self_.mailbox.append(signal, signal, 1);
            self_.has_wake_event = true;
            break;
        }
    }

private:
    enum class Disposition : std::uint8_t { drop, keep_term, keep_signal, message };

    // Acts on the signal, and says what is to become of its block. It may put another signal in its
    // place.
    Disposition handle(Signal*& signal) {
        const Term term = signal->term;
        switch (signal->kind) {
        case SignalKind::message: return Disposition::message;
        case SignalKind::aliased: signal->term = term[1]; return on_aliased(term[0]);
        case SignalKind::table_gift:
            ++self_.accounting().tables_owned;
            return term.is_nil() ? Disposition::drop : Disposition::message;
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
        case SignalKind::rpc: on_rpc(term); break;
        case SignalKind::long_rpc: return on_long_rpc(term);
        case SignalKind::port_command:
        case SignalKind::port_sync:
        case SignalKind::port_call: break;
        case SignalKind::port_event: self_.has_wake_event = true; break;
        }
        return Disposition::drop;
    }

    bool was_killed() const { return ending_ == Exiting::by_signal; }

    Disposition die(Term reason) {
        if (ending_ != Exiting::no) return Disposition::drop;
        ending_ = Exiting::by_signal;
        accepted_.exit_reason = reason;
        return Disposition::keep_term;
    }

    Disposition on_exit(Pid from, Term reason) {
        if (reason == "kill"_atom) return die("killed"_atom);
        if (self_.traps_exits) return Disposition::message;
        return reason == "normal"_atom && from != self_.pid ? Disposition::drop : die(reason);
    }

    Disposition on_link_exit(Pid from, Term reason) {
        const auto removed = self_.links().peers.extract(from);
        if (removed.empty() || !removed.mapped().is_active()) return Disposition::drop;
        if (self_.traps_exits) return Disposition::message;
        return reason == "normal"_atom ? Disposition::drop : die(reason);
    }

    Disposition on_aliased(Term reference) {
        Monitors& monitors = self_.monitors();
        const ReferenceId id = reference_id(reference);
        if (const auto watch = monitors.monitoring.find(id);
            watch != monitors.monitoring.end() && watch->second.alias != Alias::none) {
            if (watch->second.alias == Alias::until_either) demonitor(context_, reference);
            return Disposition::message;
        }
        const auto alias = monitors.aliases.find(id);
        if (alias == monitors.aliases.end()) return Disposition::drop;
        if (alias->second == Alias::until_reply) monitors.aliases.erase(alias);
        return Disposition::message;
    }

    Disposition on_down(Signal*& signal) {
        const Term down = signal->term;
        const auto removed = self_.monitors().monitoring.extract(reference_id(down[1]));
        if (removed.empty()) return Disposition::drop;
        // The sender keeps only the id of the reference.
        if (removed.mapped().began_as_alias) set_reference_note(down[1], self_.pid.term());
        if (const std::unique_ptr<StoredTerm>& tag = removed.mapped().tag) {
            const Term tagged = heap_.tuple({tag->view(), down[1], down[2], down[3], down[4]});
            Host& host = context_.host();
            std::exchange(signal, host.make_signal(SignalKind::down, tagged))
                ->destroy(host.blocks());
        }
        return Disposition::message;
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

    Disposition on_reply(Term value) {
        JOIST_ASSERT(value.is_value());
        accepted_.reply = value;
        self_.has_wake_event = true;
        self_.replies_taken.store(
            static_cast<std::uint8_t>(self_.replies_taken.load(std::memory_order_relaxed) + 1),
            std::memory_order_relaxed);
        return Disposition::keep_term;
    }

    // Rule 4 of DirtyCall.
    Disposition on_dirty_call_done(Signal* signal) {
        JOIST_ASSERT(self_.is_in_dirty_call);
        self_.is_in_dirty_call = false;
        self_.has_wake_event = true;
        std::shared_ptr<DirtyCall>& call = self_.pending().dirty_call;
        if (call->native == nullptr) {
            call.reset();
            return Disposition::drop;
        }
        signal->next = nullptr;
        call->prepared_signal = signal;
        return Disposition::keep_signal;
    }

    // The timer of an earlier receive may have fired just before it was cancelled.
    void on_timeout(TimerId timer) {
        if (timer != self_.receive_timer) return;
        self_.receive_timer = TimerId::none;
        self_.timed_out = true;
    }

    void on_rpc(Term request) {
        const bool is_awaited = request[0].is_pid();
        const Term answer = ending_ != Exiting::no && is_awaited
                                ? request[3]
                                : term_to_pointer<RpcFunction>(request[1])(context_, request[2]);
        if (is_awaited) signal_to(context_.host(), Pid(request[0]), SignalKind::reply, answer);
    }

    Disposition on_long_rpc(Term request) {
        if (ending_ != Exiting::no) {
            on_rpc(request);
        } else if (self_.rpc_cooldown != RpcCooldown::none || !accepted_.long_rpcs.empty() ||
                   !LongRpcRequest(request).try_to_answer(context_)) {
            accepted_.long_rpcs.push_back(request);
            return Disposition::keep_term;
        }
        return Disposition::drop;
    }

    Context& context_;
    Process& self_;
    ActiveHeap& heap_;
    Exiting ending_;
    Accepted accepted_;
};

}  // namespace

Accepted accept_signals(Context& context, ActiveHeap& heap, const Inbox::Batch& batch,
                        Exiting ending) {
    SignalHandler handler(context, heap, ending);
    JOIST_ASSERT(context.has_host());
    JOIST_ASSERT((ending != Exiting::no) == context.process().inbox.is_closed());
    for (Signal* signal = batch.first; signal != nullptr;) {
        handler.accept(std::exchange(signal, signal->following()));
    }
    return handler.take_accepted();
}

}  // namespace joist
