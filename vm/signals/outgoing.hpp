// What the running process does to others by signal. The receiving side is in incoming.hpp.
#pragma once

#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"

namespace joist {

inline bool signal_to(Host& host, Pid to, SignalKind kind, Term term) {
    return host.deliver(to, host.make_signal(kind, term));
}

// As Host::make_signal(), for code that has changed nothing yet, and charges for the copy. It may
// abandon that code: see effort::copy_or_abandon().
Signal* copy_measured_to_signal(Context& context, SignalKind kind, Term term);
inline Signal* copy_to_signal(Context& context, SignalKind kind, Term term) {
    Host& host = context.host();
    Signal* signal = Signal::try_create(host.blocks(), host.copier(), kind, term);
    if (signal == nullptr) signal = copy_measured_to_signal(context, kind, term);
    context.charge(signal->block_words / copied_words_per_step);
    return signal;
}

// Packs and delivers a signal, and charges for it.
inline void post(Context& context, Pid to, SignalKind kind, Term term) {
    Signal* signal = copy_to_signal(context, kind, term);
    context.charge(Context::steps_per_reduction);
    context.host().deliver(to, signal);
}

// The servers of OTP's kernel that the built-in modules provide.
constexpr bool is_kernel_server(Term name) {
    return name == "user"_atom || name == "standard_error"_atom || name == "kernel_sup"_atom ||
           name == "kernel_safe_sup"_atom || name == "logger_sup"_atom ||
           name == "logger_handler_watcher"_atom || name == "erl_signal_server"_atom;
}

// As NameService::whereis(), but starts a kernel server that is asked for and not running yet.
std::optional<Pid> find_named(Host& host, Term name);

// False if `to` is neither a pid, a port of this node, a reference, a registered name nor
// {Name, Node}. What is sent to another node or another run is lost. It uses copy_to_signal().
bool send_message(Context& context, Term to, Term message);

// Makes a reference, and marks the mailbox for a receive that will need it. With an alias, the
// process can be sent messages through the reference.
Term new_reference(Context& context, Alias alias = Alias::none);

// False if there is no such process.
bool link(Context& context, Pid other);
void unlink(Context& context, Pid other);

struct MonitorOptions {
    Alias alias = Alias::none;
    Term tag = Term::none();
};

// Makes the running process's end of a monitor on `other`, and gives the reference.
Term begin_monitoring(Context& context, Monitor other, const MonitorOptions& options);
// `target` is a pid, a port or a name. Gives the reference.
Term monitor(Context& context, Term target, const MonitorOptions& options);
// False if the monitor is no longer there.
bool demonitor(Context& context, Term reference);

// {'DOWN', Reference, process, Item, Reason}, for a monitor made with `name` on `watched`.
Term down_message(Arena& arena, Term reference, Term watched, Term name, Term reason);

// The group leader of the running process, or none() if that is `user` and cannot be started.
Term group_leader_of(Context& context);

// A C++ address as a word that the collector takes for a small integer.
template <class Pointer>
Term pointer_to_term(Pointer pointer) {
    return Term::from_size(std::bit_cast<std::uintptr_t>(pointer));
}
template <class Pointer>
Pointer term_to_pointer(Term word) {
    return std::bit_cast<Pointer>(word.size_value());
}

}  // namespace joist
