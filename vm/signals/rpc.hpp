// How one process has a function run in another, by signal, so that each is touched only by its own
// scheduler. Being asked changes nothing: the process runs none of its code for it, and is charged
// no reductions.
#pragma once

#include "vm/signals/outgoing.hpp"

namespace joist {

// Runs in the process that is asked, once it has handled the asker's earlier signals.
using RpcFunction = Term (*)(Context& context, Term argument);

// The result for a native that puts a question to a process, which may be the caller.
Result rpc_call(Context& context, Pid other, RpcFunction question, Term argument,
                Term answer_if_dead);

// As rpc_call(), where nobody waits for the answer. It runs even in a process that is ending. False
// if there is no such process.
bool rpc_cast(Host& host, Arena& arena, Pid other, RpcFunction question, Term argument);
inline bool rpc_cast(Context& context, Pid other, RpcFunction question, Term argument) {
    return rpc_cast(context.host(), context.heap(), other, question, argument);
}

// The result for a native that has sent `other` a signal, and needs its reply.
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

// One whose answer may take long to make or to copy. Either part may be run more than once. What
// they make is not on the process's heap, as a rule, so that its size stays as it was.
struct LongRpc {
    // Quick, and on a scheduler.
    RpcFunction begin;
    // Is given what `begin` gave. It may be abandoned, and then runs again on a dirty thread.
    RpcFunction finish;
};

// As rpc_call(). The question must outlive the VM.
Result long_rpc_call(Context& context, Pid other, const LongRpc& question, Term argument,
                     Term answer_if_dead);

// The term of a long_query signal, in the process that is asked.
class LongRpcRequest {
public:
    explicit LongRpcRequest(Term term) : term_(term) {}

    Pid asker() const { return Pid(term_[0]); }
    Term begin(Context& context) const { return question().begin(context, term_[2]); }
    // Gives the reply.
    Signal* finish(Context& context, Term begun) const;
    // False, with nothing sent, if that would keep others waiting.
    bool try_to_answer(Context& context) const;
    // Behind the signals that have come by now.
    void put_back(Context& context) const;

private:
    const LongRpc& question() const { return *undisguise<const LongRpc*>(term_[1]); }

    Term term_;
};

}  // namespace joist
