// Registered names.
#include "vm/natives/catalogue.hpp"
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
    {"erlang", "register", 2, effect, register_name, "Gives a process a name, until it ends."},
    {"erlang", "unregister", 1, effect, unregister_name, "Takes a name away."},
    {"erlang", "whereis", 1, effect, whereis, "The pid that has a name, or `undefined`."},
    {"erlang", "registered", 0, effect, registered, "Every registered name."},
});

}  // namespace

Table names_table() { return names_natives; }

}  // namespace joist::natives
