// Raising, calling by name, yielding and halting.
#include <csignal>

#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/groups.hpp"
#include "vm/proc/stack_trace.hpp"
#include "vm/store/shared_state.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

template <Immediate kind>
Result raise_here(Context& context, Args args) {
    return context.raise({Term::from_bits(kind.bits), args[0], Term::none(), true});
}

Result error_with_arguments(Context& context, Args args) {
    const Term arguments = proper_length(args[1]) ? args[1] : Term::none();
    const Term info = property(args[2], "error_info"_atom);
    return context.raise({"error"_atom, args[0], Term::none(), true, arguments,
                          info.is_map() ? info : Term::none()});
}

// OTP's stubs give these reasons. Being reached means that Joist lacks the native.
Result missing_native(Context& context, Args args) {
    const bool is_placeholder = args[0] == "undef"_atom || args[0] == "undefined"_atom;
    return context.raise(
        {"error"_atom, is_placeholder ? "undef"_atom : args[0], Term::none(), true});
}

Result raise(Context& context, Args args) {
    if (!is_exception_kind(args[0]) || !is_stack_trace(args[2])) return "badarg"_atom;
    // An entry without a location gets an empty one.
    ListBuilder trace(context.heap());
    std::size_t room = std::max<std::size_t>(context.worker().shared().backtrace_depth, 1);
    for (Term rest = args[2]; rest.is_cons() && room != 0; rest = rest.tail(), --room) {
        const Term entry = rest.head();
        if (entry.arity() == (entry[0].is_fun() ? 3 : 4)) {
            trace.add(entry);
        } else {
            trace.add(entry[0].is_fun()
                          ? context.heap().tuple({entry[0], entry[1], Term::nil()})
                          : context.heap().tuple({entry[0], entry[1], entry[2], Term::nil()}));
        }
    }
    return context.raise({args[0], args[1], trace.finish()});
}

Result apply_fun(Context& context, Args args) { return context.invoke(args[0], args[1]); }

Result apply_named(Context& context, Args args) {
    const std::optional<std::size_t> arity = proper_length(args[2]);
    if (!args[0].is_atom() || !args[1].is_atom() || !arity) return context.badarg();
    if (*arity > max_function_arity) return context.error("system_limit"_atom);
    return context.invoke(make_external_fun(context.heap(), args[0], args[1], *arity), args[2]);
}

Result function_exported(Context& context, Args args) {
    if (!args[0].is_atom() || !args[1].is_atom() || !args[2].is_small()) return context.badarg();
    if (!args[2].is_size() || args[2].size_value() > max_function_arity) return "false"_atom;
    const auto arity = static_cast<std::uint32_t>(args[2].size_value());
    const Export* entry = context.host().code().find(args[0], args[1], arity);
    return make_boolean((entry != nullptr && entry->is_defined()) ||
                        context.host().code().natives().find(args[0], args[1], arity) != nullptr);
}

Result yield(Context& context, Args /*args*/) {
    context.charge(context.steps_left());
    return context.resume(always<"true"_atom>, {});
}

Result halt(Context& context, Args args) {
    bool flushes = true;
    std::optional<Duration> time_to_flush;
    const bool has_options = each_of(args[1], [&](Term option) {
        if (!option.is_tuple(2)) return false;
        if (option[0] == "flush"_atom) {
            flushes = option[1] != "false"_atom;
            return is_boolean(option[1]);
        }
        time_to_flush.reset();
        if (is_timeout(option[1]))
            time_to_flush = std::chrono::milliseconds(option[1].small_value());
        return option[0] == "flush_timeout"_atom && (time_to_flush || option[1] == "infinity"_atom);
    });
    if (!has_options) return context.badarg("badopt"_atom);
    Host& host = context.host();
    if (args[0].is_size()) {
        host.system().halt(static_cast<int>(args[0].size_value() % 256),
                           flushes ? time_to_flush : Duration());
    } else if (args[0] == "abort"_atom) {
        host.system().halt(128 + SIGABRT, Duration());
    } else if (const std::optional<std::string> slogan = text_of_characters(args[0])) {
        host.ports().port_command(host.ports().console(Stream::error),
                                  bits::from_bytes(context.heap(), *slogan + '\n'));
        host.system().halt(1, Duration());
    } else {
        return context.badarg();
    }
    return Context::await();
}

using enum NativeKind;
constexpr auto control_natives = std::to_array<Native>({
    {"erlang:error(Reason) -> no_return", effect, raise_here<"error"_atom>,
     "Raises an exception of class `error`."},
    {"erlang:error(Reason, Arguments) -> no_return", effect,
     with_default<error_with_arguments, Term::nil(), 2>,
     "Raises an exception of class `error`, with `Arguments` in place of the caller's arity in "
     "the stack trace."},
    {"erlang:error(Reason, Arguments, Options) -> no_return", effect, error_with_arguments,
     "Raises an exception of class `error`, with the caller's `Arguments` and the option "
     "`{error_info, Map}` in the stack trace."},
    {"erlang:nif_error(Reason) -> no_return", effect, missing_native,
     "Raises an `error` from the stub of a native. The reasons that OTP's stubs use, `undef` and "
     "`undefined`, both raise `undef`."},
    {"erlang:nif_error(Reason, Arguments) -> no_return", effect,
     with_default<error_with_arguments, Term::nil(), 2>,
     "Raises an `error` from the stub of a native, with `Arguments` in the stack trace."},
    {"erlang:exit(Reason) -> no_return", effect, raise_here<"exit"_atom>,
     "Raises an exception of class `exit`, which ends the process unless it is caught."},
    {"erlang:throw(Value) -> no_return", effect, raise_here<"throw"_atom>,
     "Raises an exception of class `throw`."},
    {"erlang:raise(Class, Reason, Stacktrace) -> badarg", effect, raise,
     "Raises an exception with the stack trace given. It returns only if an argument is invalid."},
    {"erlang:apply(Fun, Arguments) -> Result", effect, apply_fun,
     "Calls `Fun` with a list of arguments."},
    {"erlang:apply(Module, Function, Arguments) -> Result", effect, apply_named,
     "Calls a function by name with a list of arguments, and loads `Module` if need be."},
    {"erlang:function_exported(Module, Function, Arity) -> Boolean", effect, function_exported,
     "Tells whether a function is a native, or is exported by a loaded module. It loads nothing."},
    {"erlang:yield() -> true", effect, yield,
     "Gives up the rest of the caller's time slice, so that other processes can run."},
    {"erlang:halt() -> no_return", effect,
     with_default<with_default<halt, Term::nil()>, Term::small(0), 0>,
     "Flushes the output, and ends the program with the exit code 0."},
    {"erlang:halt(Status) -> no_return", effect, with_default<halt, Term::nil()>,
     "Flushes the output, and ends the program with the exit code `Status`. A string is written "
     "to standard error and gives the code 1; `abort` gives 134."},
    {"erlang:halt(Status, Options) -> no_return", effect, halt,
     "Ends the program with `Status`. The options `{flush, false}` and `{flush_timeout, Ms}` "
     "limit the wait for sockets and child programs; standard output is always flushed."},
});

}  // namespace

NativeGroup groups::control() { return {"Exceptions, calls and halting", control_natives}; }

}  // namespace joist::natives
