#include "vm/proc/suspension.hpp"

#include "vm/proc/questions.hpp"

namespace joist {
namespace {

// The request is {From, Notice}.
Term be_suspended(Context& context, Term request) {
    Ties& ties = context.process().ties();
    const Pid from(request[0]);
    ++ties.suspenders[from];
    if (!request[1].is_nil()) {
        auto& [to, tag] = ties.owed_notices.emplace_back(from, std::nullopt);
        if (request[1].is_tuple()) tag.emplace(context.worker().copier(), request[1][0]);
    }
    context.request_safe_point();
    return Term::nil();
}

// The request is {From, Count}.
Term be_resumed(Context& context, Term request) {
    auto& suspenders = context.process().ties().suspenders;
    const auto found = suspenders.find(Pid(request[0]));
    if (found != suspenders.end() && (found->second -= request[1].size_value()) == 0)
        suspenders.erase(found);
    tell_suspenders(context, Progress::running);
    return Term::nil();
}

void lower_count(Context& context, Pid other, std::size_t count) {
    tell(context, other, be_resumed,
         context.heap().tuple({context.process().pid.term(), Term::from_size(count)}));
}

}  // namespace

bool suspend_other(Context& context, Pid other, Term notice) {
    Process& self = context.process();
    if (!tell(context, other, be_suspended, context.heap().tuple({self.pid.term(), notice})))
        return false;
    ++self.ties().suspending[other];
    return true;
}

bool resume_other(Context& context, Pid other) {
    auto& suspending = context.process().ties().suspending;
    const auto found = suspending.find(other);
    if (found == suspending.end()) return false;
    if (--found->second == 0) suspending.erase(found);
    lower_count(context, other, 1);
    return context.host().has_process(other);
}

void suspend_writer(Host& host, Pid writer, Term port) {
    LooseArena arena;
    tell(host, arena, writer, be_suspended, arena.tuple({port, Term::nil()}));
}

void resume_writer(Host& host, Pid writer, Term port) {
    LooseArena arena;
    tell(host, arena, writer, be_resumed, arena.tuple({port, Term::small(1)}));
}

void tell_suspenders(Context& context, Progress progress) {
    const bool has_ended = progress == Progress::ended;
    Ties& ties = context.process().ties();
    std::erase_if(ties.owed_notices, [&](const auto& owed) {
        const auto& [to, tag] = owed;
        const bool is_suspended = ties.suspenders.contains(to);
        if (is_suspended && progress == Progress::running) return false;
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
    for (const auto& [other, count] : context.process().ties().suspending)
        lower_count(context, other, count);
}

}  // namespace joist
