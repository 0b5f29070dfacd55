// Messages, links, monitors and exit signals.
#include "vm/natives/catalogue.hpp"
#include "vm/natives/default_argument.hpp"
#include "vm/proc/signalling.hpp"
#include "vm/term/compare.hpp"

namespace joist::natives {
namespace {

Result send(Context& context, Args args) {
    return send_message(context.host(), args[0], args[1]) ? Result(args[1]) : context.badarg();
}

Result exit_other(Context& context, Args args) {
    if (!args[0].is_pid()) return context.badarg();
    const Pid self = context.process().pid;
    send_exit(context, Pid(args[0]), SignalKind::exit, self, args[1]);
    return Pid(args[0]) == self ? context.after_signals("true"_atom) : Result("true"_atom);
}

Result link_to(Context& context, Args args) {
    if (!args[0].is_pid()) return context.badarg();
    if (link(context, Pid(args[0]))) return "true"_atom;
    if (!context.process().traps_exits) return context.error("noproc"_atom);
    send_exit(context, context.process().pid, SignalKind::message, Pid(args[0]), "noproc"_atom);
    return "true"_atom;
}

Result unlink_from(Context& context, Args args) {
    if (!args[0].is_pid()) return context.badarg();
    unlink(context, Pid(args[0]));
    return "true"_atom;
}

Result start_monitor(Context& context, Args args) {
    Term target = args[1];
    if (target.is_tuple(2) && target[0].is_atom() && target[1] == "nonode@nohost"_atom) {
        target = target[0];
    }
    if (args[0] != "process"_atom || !(target.is_pid() || target.is_atom()))
        return context.badarg();
    return monitor(context, target);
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
    if (!options.is_nil() || !reference.is_reference()) return context.badarg();

    // A monitor that is still there has put no message in the mailbox.
    const bool removed = demonitor(context, reference);
    if (flush && !removed) {
        context.process().mailbox.remove_first(
            [=](Term message) { return message.is_tuple(5) && same(message[1], reference); },
            static_cast<ActiveHeap&>(context.heap()), context.host().blocks());
    }
    return make_boolean(removed || !info);
}

Result process_flag(Context& context, Args args) {
    if (args[0] != "trap_exit"_atom || !is_boolean(args[1])) return context.badarg();
    // An exit signal that has come already is judged by the setting that it came under.
    const Result previous = context.after_signals(make_boolean(context.process().traps_exits));
    context.process().traps_exits = args[1] == "true"_atom;
    return previous;
}

Result is_process_alive(Context& context, Args args) {
    if (!args[0].is_pid()) return context.badarg();
    const Question alive = [](Context&, Term) { return "true"_atom; };
    return ask(context, Pid(args[0]), alive, Term::nil(), "false"_atom);
}

Result self(Context& context, Args /*args*/) { return context.process().pid.term(); }

Result make_ref(Context& context, Args /*args*/) {
    return make_reference(context.heap(), context.host().new_reference());
}

using enum NativeKind;
constexpr auto table = std::to_array<Native>({
    {"erlang", "self", 0, guard, self, "The pid of the calling process."},
    {"erlang", "make_ref", 0, effect, make_ref, "A reference that equals no other."},
    {"erlang", "send", 2, effect, send, "Sends a message to a pid or a name, and gives it back."},
    {"erlang", "!", 2, effect, send, "As `send/2`."},
    {"erlang", "exit", 2, effect, exit_other, "Sends a process an exit signal with a reason."},
    {"erlang", "link", 1, effect, link_to, "Links the caller and a process."},
    {"erlang", "unlink", 1, effect, unlink_from, "Removes a link; it has no effect afterwards."},
    {"erlang", "monitor", 2, effect, start_monitor,
     "With `process` and a pid or a name: asks for a `'DOWN'` message when that process ends."},
    {"erlang", "demonitor", 1, effect, with_default<stop_monitor, Term::nil()>,
     "Removes a monitor."},
    {"erlang", "demonitor", 2, effect, stop_monitor,
     "As `demonitor/1`, with the options `flush` and `info`."},
    {"erlang", "process_flag", 2, effect, process_flag,
     "Sets `trap_exit`, and gives the setting that it had."},
    {"erlang", "is_process_alive", 1, effect, is_process_alive,
     "Whether a process is alive once it has had the caller's earlier signals."},
});

}  // namespace

Table signals_table() { return table; }

}  // namespace joist::natives
