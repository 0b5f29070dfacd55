// What the running process does to others by signal. The receiving side is in acceptance.hpp.
#pragma once

#include "vm/natives/context.hpp"
#include "vm/proc/host.hpp"

namespace joist {

inline bool signal_to(Host& host, Pid to, SignalKind kind, Term term) {
    return host.deliver(to, host.make_signal(kind, term));
}

// False if `to` is neither a pid, a registered name nor {Name, Node}.
bool send_message(Host& host, Term to, Term message);

// `kind` is exit or link_exit.
void send_exit(Context& context, Pid to, SignalKind kind, Pid from, Term reason);

// False if there is no such process.
bool link(Context& context, Pid other);
void unlink(Context& context, Pid other);

// `target` is a pid or a name. Gives the reference.
Term monitor(Context& context, Term target);
// False if the monitor is no longer there.
bool demonitor(Context& context, Term reference);

// {'DOWN', Reference, process, Item, Reason}, for a monitor made with `name` on `watched`.
Term down_message(Arena& arena, Term reference, Term watched, Term name, Term reason);

// Runs in the process that is asked, once it has handled the asker's earlier signals.
using Question = Term (*)(Context& context, Term argument);

// The result for a native that puts a question to a process, which may be the caller.
Result ask(Context& context, Pid other, Question question, Term argument, Term answer_if_dead);

// A C++ address as a word that the collector takes for a small integer.
template <class Pointer>
Term disguise(Pointer pointer) {
    return Term::from_size(std::bit_cast<std::uintptr_t>(pointer));
}
template <class Pointer>
Pointer undisguise(Term word) {
    return std::bit_cast<Pointer>(word.size_value());
}

}  // namespace joist
