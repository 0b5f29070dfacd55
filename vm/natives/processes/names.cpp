// Registered names.
#include "vm/natives/groups.hpp"
#include "vm/signals/outgoing.hpp"

namespace joist::natives {
namespace {

Result register_name(Context& context, Args args) {
    if (!args[0].is_atom() || args[0] == "undefined"_atom || !args[1].is_pid())
        return context.badarg();
    Host& host = context.host();
    const Pid pid(args[1]);
    if (host.names().register_name(args[0], pid)) return "true"_atom;
    return context.badarg(!host.processes().has_process(pid) ? "notalive"_atom
                          : host.names().name_of(pid)        ? "registered_name"_atom
                                                             : "none"_atom);
}

Result unregister_name(Context& context, Args args) {
    const bool done = args[0].is_atom() && context.host().names().unregister_name(args[0]);
    return done ? Result("true"_atom) : context.badarg();
}

Result whereis(Context& context, Args args) {
    if (!args[0].is_atom()) return context.badarg();
    const std::optional<Pid> pid = find_named(context.host(), args[0]);
    return pid ? pid->term() : "undefined"_atom;
}

Result registered(Context& context, Args /*args*/) {
    return context.heap().list(context.host().names().registered_names());
}

using enum NativeKind;
constexpr auto names_natives = std::to_array<Native>({
    {"erlang:register(Name, Pid) -> true", effect, register_name,
     "Registers a process under the atom `Name`, until it ends."},
    {"erlang:unregister(Name) -> true", effect, unregister_name,
     "Removes a registered name, or raises `badarg` if no process has it."},
    {"erlang:whereis(Name) -> Pid | undefined", effect, whereis,
     "Returns the process that is registered as `Name`."},
    {"erlang:registered() -> Names", effect, registered, "Lists every registered name."},
});

}  // namespace

NativeGroup groups::names() { return {"Registered names", names_natives}; }

}  // namespace joist::natives
