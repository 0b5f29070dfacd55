// Messages, links, monitors and exit signals.
#include "vm/native_api/admit_copy.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/groups.hpp"
#include "vm/natives/processes/process_options.hpp"
#include "vm/signals/rpc.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/node.hpp"

namespace joist::natives {
namespace {

bool is_pid_or_port(Term term) { return term.is_pid() || term.is_port(); }

// A pid of another node or run, or a port of another run: a signal may be sent to it, but never
// arrives. Sending one to a port of another node raises `badarg`.
bool is_foreign_recipient(Term term) {
    return term.is(Box::foreign_pid) || is_of_other_run(term, Box::foreign_port);
}

bool needs_connection(Context& context, Term to) {
    if (to.is_tuple(2)) return to[1] != context.node().name;
    return is_remote(to);
}

Result send(Context& context, Args args) {
    return send_message(context, args[0], args[1]) ? Result(args[1]) : context.badarg();
}

// The options concern only ports and other nodes.
template <Immediate if_sent, Immediate if_unconnected>
Result send_with_options(Context& context, Args args) {
    bool may_connect = true;
    const auto is_option = [&may_connect](Term option) {
        may_connect = may_connect && option != "noconnect"_atom;
        return option == "noconnect"_atom || option == "nosuspend"_atom;
    };
    if (!each_of(args[2], is_option)) return context.badarg("badopt"_atom);
    const Result sent = send(context, args);
    if (!sent.is_value()) return sent;
    const bool is_unconnected = !may_connect && needs_connection(context, args[0]);
    return Term::from_bits(is_unconnected ? if_unconnected.bits : if_sent.bits);
}

constexpr NativeBody send_nosuspend = send_with_options<"true"_atom, "false"_atom>;

// For a native whose one option, `priority`, is not implemented.
template <NativeBody body, std::size_t position>
Result without_options(Context& context, Args args) {
    return args[position].is_nil() ? body(context, args) : context.badarg("badopt"_atom);
}

Result alias(Context& context, Args args) {
    Alias kind = Alias::lasting;
    const bool is_valid = each_of(args[0], [&kind](Term option) {
        kind = option == "reply"_atom ? Alias::until_reply : Alias::lasting;
        return option == "reply"_atom || option == "explicit_unalias"_atom;
    });
    return is_valid ? new_reference(context, kind) : context.badarg();
}

Result unalias(Context& context, Args args) {
    if (args[0].is(Box::foreign_reference)) return "false"_atom;
    if (!args[0].is_reference()) return context.badarg();
    ProcessExtension& extension = context.process().extension();
    if (extension.monitors.aliases.erase(reference_id(args[0])) != 0) return "true"_atom;
    const auto watch = extension.monitors.monitoring.find(reference_id(args[0]));
    return make_boolean(watch != extension.monitors.monitoring.end() &&
                        std::exchange(watch->second.alias, Alias::none) != Alias::none);
}

Result exit_other(Context& context, Args args) {
    if (!is_pid_or_port(args[0]))
        return is_foreign_recipient(args[0]) ? Result("true"_atom) : context.badarg();
    const Pid self = context.process().pid;
    const Term order = context.heap().tuple({"EXIT"_atom, self.term(), args[1]});
    context.host().deliver(Pid(args[0]), copy_to_signal(context, SignalKind::exit, order));
    return Pid(args[0]) == self ? context.after_signals("true"_atom) : Result("true"_atom);
}

Result exit_signal(Context& context, Args args) {
    const Process& self = context.process();
    const bool is_ignored =
        args[0] == self.pid.term() && args[1] == "normal"_atom && !self.traps_exits;
    return is_ignored ? "true"_atom : exit_other(context, args);
}

Result link_to(Context& context, Args args) {
    if (is_pid_or_port(args[0])) {
        if (link(context, Pid(args[0]))) return "true"_atom;
    } else if (!is_foreign_recipient(args[0])) {
        return context.badarg();
    }
    const Process& self = context.process();
    if (!is_remote(args[0]) && !self.traps_exits) return context.error("noproc"_atom);
    const Term reason = is_remote(args[0]) ? "noconnection"_atom : "noproc"_atom;
    signal_to(context.host(), self.pid, self.traps_exits ? SignalKind::message : SignalKind::exit,
              context.heap().tuple({"EXIT"_atom, args[0], reason}));
    return self.traps_exits ? Result("true"_atom) : context.after_signals("true"_atom);
}

Result unlink_from(Context& context, Args args) {
    if (!is_pid_or_port(args[0]))
        return is_foreign_recipient(args[0]) ? Result("true"_atom) : context.badarg();
    unlink(context, Pid(args[0]));
    return "true"_atom;
}

Result start_monitor(Context& context, Args args) {
    Term target = args[1];
    if (target.is_tuple(2) && target[0].is_atom() && target[1] == "nonode@nohost"_atom) {
        target = target[0];
    }
    MonitorOptions options;
    if (!read_monitor_options(args[2], options)) return context.badarg("badopt"_atom);
    // The offset never changes, so there is nothing to tell.
    if (args[0] == "time_offset"_atom && target == "clock_service"_atom) {
        return begin_monitoring(context, {Pid::nobody(), target}, options);
    }
    if (args[0] == "port"_atom && target.is_atom()) {  // no port has a name
        const Term reference = begin_monitoring(context, {Pid::nobody(), target}, options);
        signal_to(context.host(), context.process().pid, SignalKind::down,
                  down_message(context.heap(), reference, Term::port(0), target, "noproc"_atom));
        return reference;
    }
    if (args[0] == "port"_atom) {
        return target.is_any_port() && !is_remote(target) ? monitor(context, target, options)
                                                          : context.badarg();
    }
    if (args[0] != "process"_atom) return context.badarg("badtype"_atom);
    if (!target.is_any_pid() && !target.is_atom()) return context.badarg();
    return monitor(context, target, options);
}

Result stop_monitor(Context& context, Args args) {
    bool flush = false;
    bool info = false;
    Term options = args[1];
    for (; options.is_cons(); options = options.tail()) {
        const Term option = options.head();
        if (option != "flush"_atom && option != "info"_atom) return context.badarg();
        (option == "flush"_atom ? flush : info) = true;
    }
    const Term reference = args[0];
    if (!options.is_nil() || !reference.is_any_reference() || is_remote(reference))
        return context.badarg();
    const bool is_local = reference.is_reference();
    const ReferenceId id = is_local ? reference_id(reference) : ReferenceId::none;

    // A monitor that is still there has put no message in the mailbox.
    const bool removed = is_local && demonitor(context, reference);
    if (flush && !removed) {
        context.process().mailbox.remove_first(
            id, [=](Term message) { return message.is_tuple(5) && same(message[1], reference); },
            static_cast<ActiveHeap&>(context.heap()), context.host().blocks());
    }
    if (is_local) context.process().mailbox.note_spent_reference(id);
    return make_boolean(removed || !info);
}

Result is_process_alive(Context& context, Args args) {
    if (is_of_other_run(args[0], Box::foreign_pid)) return "false"_atom;
    if (!args[0].is_pid()) return context.badarg();
    // A process that accepts a fatal signal is in none of these states afterwards, so it need not
    // be disturbed, nor waited for while it is on a dirty thread.
    using enum ProcessState;
    const ProcessState state = context.host().processes().settled_state_of(Pid(args[0]));
    if (std::ranges::count(std::array{runnable, waiting, suspended, garbing, dirty}, state) != 0)
        return "true"_atom;
    const RpcFunction alive = [](Context&, Term) { return "true"_atom; };
    return rpc_call(context, Pid(args[0]), alive, Term::nil(), "false"_atom);
}

Result self(Context& context, Args /*args*/) { return context.caller().pid.term(); }

Result make_ref(Context& context, Args /*args*/) { return new_reference(context); }

using enum NativeKind;
constexpr auto signals_natives = std::to_array<Native>({
    {"erlang:self() -> Pid", guard, self, "Returns the pid of the calling process."},
    {"erlang:make_ref() -> Reference", effect, make_ref,
     "Returns a new reference, which equals no other."},
    {"erlang:send(Destination, Message) -> Message", effect, send,
     "Sends `Message` to a pid, an alias or a registered name."},
    {"erlang:'!'(Destination, Message) -> Message", effect, send,
     "Sends `Message` to a pid, an alias or a registered name."},
    {"erlang:exit(Pid, Reason) -> true", effect, exit_other,
     "Sends a process or a port an exit signal with `Reason`."},
    {"erlang:link(Pid) -> true", effect, link_to,
     "Links the caller to a process or a port, so that each gets an exit signal when the other "
     "ends."},
    {"erlang:unlink(Pid) -> true", effect, unlink_from,
     "Removes the caller's link to a process or a port. Once it returns, the link has no effect."},
    {"erlang:monitor(Type, Target) -> Reference", effect,
     with_default<start_monitor, Term::nil(), 2>,
     "Asks for a `'DOWN'` message when `Target` ends. `Type` is `process`, for a pid or a name, "
     "or `port`."},
    {"erlang:demonitor(Reference) -> true", effect, with_default<stop_monitor, Term::nil()>,
     "Removes a monitor. A `'DOWN'` message that has come already stays in the mailbox."},
    {"erlang:demonitor(Reference, Options) -> Boolean", effect, stop_monitor,
     "Removes a monitor. `flush` also removes its `'DOWN'` message, and with `info` the result "
     "tells whether the monitor was still active."},
    {"erlang:monitor(Type, Target, Options) -> Reference", effect, copying<start_monitor, 2>,
     "Asks for a message when a `process` or a `port` ends. `{alias, Mode}` also makes the "
     "reference an alias, and `{tag, Tag}` replaces `'DOWN'` in the message."},
    {"erlang:alias() -> Alias", effect, with_default<alias, Term::nil(), 0>,
     "Creates a reference through which the caller can be sent messages, until `unalias/1`."},
    {"erlang:alias(Options) -> Alias", effect, alias,
     "Creates a reference through which the caller can be sent messages: with `reply` only one, "
     "and with `explicit_unalias` any number."},
    {"erlang:unalias(Alias) -> Boolean", effect, unalias,
     "Deactivates an alias of the caller, and tells whether it was active."},
    {"erlang:send(Destination, Message, Options) -> ok | noconnect", effect,
     send_with_options<"ok"_atom, "noconnect"_atom>,
     "Sends `Message`. With `noconnect` it returns that atom for a destination on another node; "
     "`nosuspend` changes nothing."},
    {"erlang:send_nosuspend(Destination, Message) -> true", effect,
     with_default<send_nosuspend, Term::nil(), 2>,
     "Sends `Message` to a pid, an alias or a registered name. In Joist a send never suspends."},
    {"erlang:send_nosuspend(Destination, Message, Options) -> Boolean", effect, send_nosuspend,
     "Sends `Message` without suspending. With `noconnect` it returns `false` for a destination "
     "on another node."},
    {"erlang:exit(Pid, Reason, []) -> true", effect, without_options<exit_other, 2>,
     "Sends a process or a port an exit signal. The option `priority` is not implemented."},
    {"erlang:exit_signal(Pid, Reason) -> true", effect, exit_signal,
     "Sends a process or a port an exit signal. Unlike with `exit/2`, a process that sends itself "
     "the reason `normal` does not end."},
    {"erlang:exit_signal(Pid, Reason, []) -> true", effect, without_options<exit_signal, 2>,
     "Sends a process or a port an exit signal, which with the reason `normal` never ends the "
     "caller. The option `priority` is not implemented."},
    {"erlang:link(Pid, []) -> true", effect, without_options<link_to, 1>,
     "Links the caller to a process or a port. The option `priority` is not implemented."},
    {"erlang:is_process_alive(Pid) -> Boolean", effect, is_process_alive,
     "Tells whether a process is alive, once it has received the caller's earlier signals."},
});

}  // namespace

NativeGroup groups::signals() { return {"Messages, links and monitors", signals_natives}; }

}  // namespace joist::natives
