// Raising, calling by name, yielding and halting.
#include "vm/interp/stack_trace.hpp"
#include "vm/natives/catalogue.hpp"
#include "vm/natives/context.hpp"
#include "vm/natives/default_argument.hpp"
#include "vm/proc/host.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

template <Immediate kind>
Result raise_here(Context& context, Args args) {
    return context.raise({Term::from_bits(kind.bits), args[0], Term::none(), true});
}

Result error_with_arguments(Context& context, Args args) {
    const Term arguments = proper_length(args[1]) ? args[1] : Term::none();
    return context.raise({"error"_atom, args[0], Term::none(), true, arguments});
}

Result raise(Context& context, Args args) {
    if (!is_exception_kind(args[0]) || !is_stack_trace(args[2])) return "badarg"_atom;
    return context.raise({args[0], args[1], args[2]});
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
                        find_native(atom_text(args[0]), atom_text(args[1]), arity) != nullptr);
}

Result give_true(Context& /*context*/, Args /*args*/) { return "true"_atom; }

Result yield(Context& context, Args /*args*/) {
    context.charge(context.steps_left());
    return context.resume(give_true, {});
}

Result garbage_collect(Context& context, Args /*args*/) {
    context.request_full_collection();
    return context.resume(give_true, {});
}

Result halt(Context& context, Args args) {
    if (!args[0].is_size()) return context.badarg();
    context.host().halt(static_cast<int>(args[0].size_value() % 256));
    return Context::await();
}

using enum NativeKind;
constexpr auto table = std::to_array<Native>({
    {"erlang", "error", 1, effect, raise_here<"error"_atom>,
     "Raises an exception of class `error`."},
    {"erlang", "error", 2, effect, error_with_arguments,
     "As `error/1`, with a list of arguments to show in the stack trace."},
    {"erlang", "exit", 1, effect, raise_here<"exit"_atom>, "Raises an exception of class `exit`."},
    {"erlang", "throw", 1, effect, raise_here<"throw"_atom>,
     "Raises an exception of class `throw`."},
    {"erlang", "raise", 3, effect, raise,
     "Raises an exception with a class, a reason and a stack trace; gives `badarg` if it cannot."},
    {"erlang", "apply", 2, effect, apply_fun, "Calls a fun with a list of arguments."},
    {"erlang", "apply", 3, effect, apply_named,
     "Calls a function by module and name with a list of arguments, loading the module if need "
     "be."},
    {"erlang", "function_exported", 3, effect, function_exported,
     "Whether a function is a native, or is exported by a module that is loaded."},
    {"erlang", "yield", 0, effect, yield, "Gives up the rest of the slice."},
    {"erlang", "garbage_collect", 0, effect, garbage_collect, "Collects the caller's whole heap."},
    {"erlang", "halt", 0, effect, with_default<halt, Term::small(0), 0>, "As `halt(0)`."},
    {"erlang", "halt", 1, effect, halt,
     "Flushes the output and ends the program with an exit code."},
});

}  // namespace

Table control_table() { return table; }

}  // namespace joist::natives
