#include "vm/signals/rpc.hpp"

namespace joist {
namespace {

Result send_rpc(Context& context, Pid other, SignalKind kind, Term function, Term argument,
                Term answer_if_dead) {
    const Process& self = context.process();
    const Term request =
        context.heap().tuple({self.pid.term(), function, argument, answer_if_dead});
    if (!signal_to(context.host(), other, kind, request)) return answer_if_dead;
    return await_answer(context, other);
}

Result finish_own(Context& context, Args args) {
    return term_to_pointer<LongRpc::Finish>(args[0])(context, args[1]);
}

// Abandons a long answer if other tasks are waiting for this scheduler. The process's own Context
// cannot decide that, since it abandons nothing while signals are handled.
class OffloadWhenBusy final : public effort::AbandonPolicy {
public:
    explicit OffloadWhenBusy(Host& host) : host_(host) {}
    bool should_offload() override { return host_.has_other_work(); }

private:
    Host& host_;
};

}  // namespace

Result await_answer(Context& context, Pid other) {
    const Process& self = context.process();
    if (self.priority < Priority::normal) context.host().processes().elevate(other, self);
    return Context::await();
}

Result rpc_call(Context& context, Pid other, RpcFunction function, Term argument,
                Term answer_if_dead) {
    if (other != context.process().pid) {
        return send_rpc(context, other, SignalKind::rpc, pointer_to_term(function), argument,
                        answer_if_dead);
    }
    const Result alive = context.after_signals(Term::nil());
    return alive.is_value() ? Result(function(context, argument)) : alive;
}

bool rpc_cast(Host& host, Arena& arena, Pid other, RpcFunction function, Term argument) {
    return signal_to(host, other, SignalKind::rpc,
                     arena.tuple({Term::nil(), pointer_to_term(function), argument, Term::nil()}));
}

Result long_rpc_call(Context& context, Pid other, const LongRpc& function, Term argument,
                     Term answer_if_dead) {
    if (other != context.process().pid) {
        return send_rpc(context, other, SignalKind::long_rpc, pointer_to_term(&function), argument,
                        answer_if_dead);
    }
    const Result begun = rpc_call(context, other, function.begin, argument, answer_if_dead);
    if (!begun.is_value()) return begun;
    const std::optional<Term> answer =
        effort::try_restartable(context, [&] { return function.finish(context, begun.value()); });
    if (answer) return *answer;
    return context.offload(finish_own, {pointer_to_term(function.finish), begun.value()});
}

Signal* LongRpcRequest::finish(RestartableContext& context, BlockCache& blocks, Term begun) const {
    return Signal::create(blocks, context.copier(), SignalKind::reply,
                          function().finish(context, begun));
}

bool LongRpcRequest::try_to_answer(Context& context) const {
    const Uncharged uncharged(context);
    const Context::Scratch scratch(context);
    const Term begun = begin(context);
    OffloadWhenBusy policy(context.host());
    BlockCache& blocks = context.worker().blocks();
    Signal* const reply = effort::try_restartable(policy, [&] {
                              return finish(context, blocks, begun);
                          }).value_or(nullptr);
    if (reply == nullptr) return false;
    context.charge(reply->block_words / copied_words_per_step);
    context.host().deliver(asker(), reply);
    return true;
}

void LongRpcRequest::put_back(Context& context) const {
    signal_to(context.host(), context.process().pid, SignalKind::long_rpc, term_);
}

}  // namespace joist
