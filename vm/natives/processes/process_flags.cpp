// What can be set on a process, and what it can be made to do.
#include "vm/native_api/admit_copy.hpp"
#include "vm/native_api/delegation.hpp"
#include "vm/natives/groups.hpp"
#include "vm/natives/processes/process_options.hpp"
#include "vm/signals/rpc.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/node.hpp"

namespace joist::natives {
namespace {

// Gives the value that the flag had, or none().
Term set_flag(Context& context, Term name, Term value) {
    ProcessFlags flags = ProcessFlags::of(context.process());
    const Term previous = flags.get(context.heap(), name);
    if (!flags.set(name, value)) return Term::none();
    flags.apply_to(context.process());
    return previous;
}

Result process_flag(Context& context, Args args) {
    if (args[0] != "trap_exit"_atom) return context.checked(set_flag(context, args[0], args[1]));
    if (!is_boolean(args[1])) return context.badarg();
    // An exit signal that has come already is judged by the setting that it came under.
    const Result previous = context.after_signals(make_boolean(context.process().traps_exits));
    context.process().traps_exits = args[1] == "true"_atom;
    return previous;
}

Result flag_of_other(Context& context, Args args) {
    if (!args[0].is_pid() || args[1] != "save_calls"_atom || !ProcessFlags{}.set(args[1], args[2]))
        return "badarg"_atom;
    const RpcFunction set = [](Context& other, Term count) {
        return set_flag(other, "save_calls"_atom, count);
    };
    return rpc_call(context, Pid(args[0]), set, args[2], "badarg"_atom);
}

Result group_leader(Context& context, Args /*args*/) {
    return context.checked(group_leader_of(context), "system_limit"_atom);
}

Result set_group_leader(Context& context, Args args) {
    if (args[0].is_any_pid() && args[1].is_any_pid() && is_remote(args[1])) return "true"_atom;
    if (args[0].is(Box::foreign_pid) && args[1].is_pid()) return context.error("notsup"_atom);
    if (!args[0].is_pid() || !args[1].is_pid() ||
        !context.host().processes().has_process(Pid(args[1])))
        return context.badarg();
    const RpcFunction set = [](Context& other, Term leader) {
        other.process().group_leader = Pid(leader);
        return "true"_atom;
    };
    return rpc_call(context, Pid(args[1]), set, args[0], "true"_atom);
}

Result collect_own(Context& context, Args /*args*/) {
    context.request_full_collection();
    return context.resume(always<"true"_atom>, {});
}

// Runs in the process that is to collect. `notice` is `ok`, or {Pid, Message} if a message must
// then be sent.
Term collect_as_asked(Context& context, Term notice) {
    context.request_full_collection();
    if (notice.is_tuple())
        signal_to(context.host(), Pid(notice[0]), SignalKind::message, notice[1]);
    return "true"_atom;
}

Result collect(Context& context, Args args) {
    Term request = Term::none();
    const bool has_ended = is_of_other_run(args[0], Box::foreign_pid);
    const bool is_valid =
        (args[0].is_pid() || has_ended) && each_of(args[1], [&request](Term option) {
            if (!option.is_tuple(2)) return false;
            if (option[0] == "async"_atom) return (request = option[1]).is_value();
            return option[0] == "type"_atom &&
                   (option[1] == "major"_atom || option[1] == "minor"_atom);
        });
    if (!is_valid) return context.badarg();
    const Term self = context.process().pid.term();
    if (!request.is_value()) {
        if (has_ended) return "false"_atom;
        return args[0] == self
                   ? collect_own(context, args)
                   : rpc_call(context, Pid(args[0]), collect_as_asked, "ok"_atom, "false"_atom);
    }
    const auto outcome = [&](bool is_done) {
        return context.heap().tuple({"garbage_collect"_atom, request, make_boolean(is_done)});
    };
    if (has_ended || !rpc_cast(context, Pid(args[0]), collect_as_asked,
                               context.heap().tuple({self, outcome(true)}))) {
        signal_to(context.host(), Pid(self), SignalKind::message, outcome(false));
    }
    return "async"_atom;
}

// Ends a hibernation once there is a message. The arguments are the module, name and arguments of
// the function to call, or for hibernate/0 three times [].
Result wake(Context& context, Args args) {
    if (const Result alive = context.after_signals(Term::nil()); !alive.is_value()) return alive;
    if (context.process().mailbox.size() == 0)
        return context.resume_when_woken(wake, {args[0], args[1], args[2]});
    if (args[0].is_nil()) return "ok"_atom;
    return context.invoke(
        make_external_fun(context.heap(), args[0], args[1], *proper_length(args[2])), args[2]);
}

Result shrink(Context& context, Args args) {
    if (!args[0].is_nil()) context.discard_stack();
    context.request_full_collection();
    return context.resume(wake, {args[0], args[1], args[2]});
}

Result hibernate(Context& context, Args args) {
    const std::optional<std::size_t> arity = proper_length(args[2]);
    if (!args[0].is_atom() || !args[1].is_atom() || !arity) return context.badarg();
    if (*arity > max_function_arity) return context.error("system_limit"_atom);
    return context.resume(shrink, {args[0], args[1], args[2]});
}

Result hibernate_in_place(Context& context, Args /*args*/) {
    return context.resume(shrink, {Term::nil(), Term::nil(), Term::nil()});
}

Result bump_reductions(Context& context, Args args) {
    if (!args[0].is_size()) return context.badarg();
    const std::size_t left = context.steps_left() / Context::steps_per_reduction;
    context.charge(std::min(args[0].size_value(), left) * Context::steps_per_reduction);
    return "true"_atom;
}

using enum NativeKind;
constexpr auto process_flags_natives = std::to_array<Native>({
    {"erlang:process_flag(Flag, Value) -> Previous", effect, process_flag,
     "Sets a flag of the calling process: `trap_exit`, `priority`, `error_handler`, "
     "`max_heap_size`, `sensitive`, or one of those that tune BEAM."},
    {"erlang:process_flag(Pid, save_calls, 0) -> 0", effect, in_builtin_module<"joist_kernel"_atom>,
     "Turns off the saving of calls in a process. Joist never saves calls, so 0 is the only "
     "value."},
    {"joist_internal:process_flag(Pid, save_calls, 0) -> 0 | badarg", effect, flag_of_other,
     "Does the work of `erlang:process_flag/3`, but returns `badarg` rather than raise it."},
    {"erlang:group_leader() -> Pid", effect, group_leader,
     "Returns the caller's group leader, which is the process that does its I/O."},
    {"erlang:group_leader(Leader, Pid) -> true", effect, set_group_leader,
     "Makes `Leader` the group leader of `Pid`."},
    {"erlang:garbage_collect() -> true", effect, collect_own, "Collects the caller's whole heap."},
    {"erlang:garbage_collect(Pid) -> Boolean", effect, with_default<collect, Term::nil()>,
     "Has a process collect its whole heap. Returns `false` if it has ended."},
    {"erlang:garbage_collect(Pid, Options) -> Boolean | async", effect, copying<collect, 1>,
     "Has a process collect its whole heap, whatever the option `type` says. With `{async, Id}` "
     "the outcome comes as the message `{garbage_collect, Id, Boolean}`."},
    {"erlang:hibernate() -> ok", effect, hibernate_in_place,
     "Collects the caller's heap, and waits until its mailbox has a message."},
    {"erlang:hibernate(Module, Function, Arguments) -> no_return", effect, hibernate,
     "Discards the caller's stack, collects its heap, waits until its mailbox has a message, and "
     "then calls the function."},
    {"erlang:bump_reductions(Count) -> true", effect, bump_reductions,
     "Charges the caller `Count` reductions, or the rest of its time slice if that is less."},
});

}  // namespace

NativeGroup groups::process_flags() { return {"Controlling processes", process_flags_natives}; }

}  // namespace joist::natives
