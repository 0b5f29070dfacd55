// RPCs: how one process has a C++ function run in another, by signal, so that each process is
// touched only by its own scheduler. process_info/2 works this way. Being the target changes
// nothing: the process runs none of its own code for it, and is charged no reductions.
#pragma once

#include "vm/signals/outgoing.hpp"

namespace joist {

// Runs in the target process, once that has handled the caller's earlier signals.
using RpcFunction = Term (*)(Context& context, Term argument);

// A native returns this to have `function` run in `other`, which may be the caller itself, and to
// take its answer as the native's value.
Result rpc_call(Context& context, Pid other, RpcFunction function, Term argument,
                Term answer_if_dead);

// As rpc_call(), where nobody waits for the answer. It runs even in a process that is ending. False
// if there is no such process.
bool rpc_cast(Host& host, Arena& arena, Pid other, RpcFunction function, Term argument);
inline bool rpc_cast(Context& context, Pid other, RpcFunction function, Term argument) {
    return rpc_cast(context.host(), context.heap(), other, function, argument);
}

// A native that has sent `other` a signal returns this, to take the reply as its value.
Result await_answer(Context& context, Pid other);

// While one lasts, work shortens the slice as usual, but is not added to the process's reductions.
class Uncharged {
public:
    explicit Uncharged(Context& context) : context_(context), before_(context.reductions()) {}
    Uncharged(const Uncharged&) = delete;
    Uncharged& operator=(const Uncharged&) = delete;
    ~Uncharged() { context_.process().reductions -= context_.reductions() - before_; }

private:
    Context& context_;
    Reductions before_;
};

// An RPC whose answer may take long to make or to copy. Either part may be run more than once. What
// they make is not on the process's heap, as a rule, so that its size stays as it was.
struct LongRpc {
    using Finish = Term (*)(RestartableContext& context, Term begun);

    // Runs on a scheduler, and so must be quick.
    RpcFunction begin;
    // Is given what `begin` gave. It may be abandoned, and then runs again on a dirty thread.
    Finish finish;
};

// As rpc_call(). `function` must outlive the VM.
Result long_rpc_call(Context& context, Pid other, const LongRpc& function, Term argument,
                     Term answer_if_dead);

// The term of a long_rpc signal, in the process that is asked.
class LongRpcRequest {
public:
    explicit LongRpcRequest(Term term) : term_(term) {}

    Pid asker() const { return Pid(term_[0]); }
    Term begin(Context& context) const { return function().begin(context, term_[2]); }
    // Runs the second part, and gives the reply signal. The caller provides a Context::Scratch.
    Signal* finish(RestartableContext& context, BlockCache& blocks, Term begun) const;
    // Answers on this scheduler. Gives false, with nothing sent, if that would keep others waiting.
    bool try_to_answer(Context& context) const;
    // Puts the request back in the process's inbox, behind the signals that have come by now.
    void put_back(Context& context) const;

private:
    const LongRpc& function() const { return *term_to_pointer<const LongRpc*>(term_[1]); }

    Term term_;
};

}  // namespace joist
