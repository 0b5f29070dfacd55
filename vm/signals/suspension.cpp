#include "vm/signals/suspension.hpp"

#include "vm/assert.hpp"
#include "vm/signals/rpc.hpp"

namespace joist {
namespace {

// The request is {From, Notice}.
Term be_suspended(Context& context, Term request) {
    Suspensions& suspensions = context.process().suspensions();
    const Pid from(request[0]);
    ++suspensions.suspended_by[from];
    if (!request[1].is_nil()) {
        auto& [to, tag] = suspensions.owed_notices.emplace_back(from, std::nullopt);
        if (request[1].is_tuple()) tag.emplace(context.worker().copier(), request[1][0]);
    }
    context.request_safe_point();
    return Term::nil();
}

// The request is {From, Count}.
Term be_resumed(Context& context, Term request) {
    auto& suspenders = context.process().suspensions().suspended_by;
    const auto found = suspenders.find(Pid(request[0]));
    if (found != suspenders.end() && (found->second -= request[1].size_value()) == 0)
        suspenders.erase(found);
    tell_suspenders(context, SuspendeeState::running);
    return Term::nil();
}

void lower_count(Context& context, Pid other, std::size_t count) {
    rpc_cast(context, other, be_resumed,
             context.heap().tuple({context.process().pid.term(), Term::from_size(count)}));
}

}  // namespace

bool suspend_other(Context& context, Pid other, Term notice) {
    Process& self = context.process();
    if (!rpc_cast(context, other, be_suspended, context.heap().tuple({self.pid.term(), notice})))
        return false;
    ++self.suspensions().suspending[other];
    return true;
}

bool resume_other(Context& context, Pid other) {
    auto& suspending = context.process().suspensions().suspending;
    const auto found = suspending.find(other);
    if (found == suspending.end()) return false;
    JOIST_ASSERT(found->second != 0);
    if (--found->second == 0) suspending.erase(found);
    lower_count(context, other, 1);
    return context.host().processes().has_process(other);
}

void suspend_writer(Host& host, Pid writer, Term port) {
    LooseArena arena;
    rpc_cast(host, arena, writer, be_suspended, arena.tuple({port, Term::nil()}));
}

void resume_writer(Host& host, Pid writer, Term port) {
    LooseArena arena;
    rpc_cast(host, arena, writer, be_resumed, arena.tuple({port, Term::small(1)}));
}

void tell_suspenders(Context& context, SuspendeeState reached) {
    const bool has_ended = reached == SuspendeeState::ended;
    Suspensions& suspensions = context.process().suspensions();
    std::erase_if(suspensions.owed_notices, [&](const auto& owed) {
        const auto& [to, tag] = owed;
        const bool is_suspended = suspensions.suspended_by.contains(to);
        if (is_suspended && reached == SuspendeeState::running) return false;
        const Term state = has_ended      ? "exited"_atom
                           : is_suspended ? "suspended"_atom
                                          : "not_suspended"_atom;
        if (tag) {
            signal_to(context.host(), to, SignalKind::message,
                      context.heap().tuple({tag->view(), state}));
        } else {
            signal_to(context.host(), to, SignalKind::reply, make_boolean(!has_ended));
        }
        return true;
    });
}

void resume_all(Context& context) {
    for (const auto& [other, count] : context.process().suspensions().suspending)
        lower_count(context, other, count);
}

}  // namespace joist
