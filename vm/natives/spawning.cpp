// Starting processes.
#include "vm/interp/spawn.hpp"
#include "vm/natives/catalogue.hpp"
#include "vm/natives/context.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

struct Ties {
    bool link = false;
    bool monitor = false;
};

Result launch(Context& context, Process* child, Ties ties) {
    if (child == nullptr) return context.error("system_limit"_atom);
    Process& parent = context.process();
    Term result = child->pid.term();
    if (ties.link) link_child(parent, *child);
    if (ties.monitor) {
        const ReferenceId id = context.host().new_reference();
        parent.ties().watching.try_emplace(id, child->pid, Term::nil());
        child->ties().watchers.try_emplace(id, parent.pid, Term::nil());
        result = context.heap().tuple({result, make_reference(context.heap(), id)});
    }
    context.host().launch(*child);
    context.charge(spawn_reductions * Context::steps_per_reduction);
    return result;
}

// Whatever is wrong with the function is then the new process's failure, not its parent's.
Process* prepare_to_apply(Host& host, std::span<const Term> arguments) {
    const auto arity = static_cast<std::uint32_t>(arguments.size());
    const Export* apply = host.code().find("erlang"_atom, "apply"_atom, arity);
    if (apply == nullptr) apply = &host.code().entry("erlang"_atom, "apply"_atom, arity);
    return prepare_process(host, apply->entry.load(std::memory_order_acquire), arguments);
}

Result spawn_fun(Context& context, Args args, Ties ties) {
    const Term fun = args[0];
    if (!fun.is_fun()) return context.badarg();
    Process* child =
        fun.kind() == Box::closure && fun_arity(fun) == 0
            ? prepare_process(context.host(), function_of(fun).entry, closure_captured(fun))
            : prepare_to_apply(context.host(), std::array{fun, Term::nil()});
    return launch(context, child, ties);
}

Result spawn_named(Context& context, Args args, Ties ties) {
    if (!args[0].is_atom() || !args[1].is_atom() || !proper_length(args[2]))
        return context.badarg();
    return launch(context, prepare_to_apply(context.host(), {args, 3}), ties);
}

using Spawner = Result (*)(Context&, Args, Ties);

template <Spawner spawner, bool link = false, bool monitor = false>
Result spawn(Context& context, Args args) {
    return spawner(context, args, {link, monitor});
}

template <Spawner spawner, std::size_t position>
Result spawn_opt(Context& context, Args args) {
    Ties ties;
    Term options = args[position];
    for (; options.is_cons(); options = options.tail()) {
        const Term option = options.head();
        if (option != "link"_atom && option != "monitor"_atom) return context.badarg();
        (option == "link"_atom ? ties.link : ties.monitor) = true;
    }
    return options.is_nil() ? spawner(context, args, ties) : context.badarg();
}

using enum NativeKind;
constexpr auto table = std::to_array<Native>({
    {"erlang", "spawn", 1, effect, spawn<spawn_fun>, "Starts a process that calls a fun."},
    {"erlang", "spawn", 3, effect, spawn<spawn_named>,
     "Starts a process that calls a function by module, name and arguments."},
    {"erlang", "spawn_link", 1, effect, spawn<spawn_fun, true>, "As `spawn/1`, with a link."},
    {"erlang", "spawn_link", 3, effect, spawn<spawn_named, true>, "As `spawn/3`, with a link."},
    {"erlang", "spawn_monitor", 1, effect, spawn<spawn_fun, false, true>,
     "As `spawn/1`, with a monitor; gives `{Pid, Reference}`."},
    {"erlang", "spawn_monitor", 3, effect, spawn<spawn_named, false, true>,
     "As `spawn/3`, with a monitor; gives `{Pid, Reference}`."},
    {"erlang", "spawn_opt", 2, effect, spawn_opt<spawn_fun, 1>,
     "As `spawn/1`, with the options `link` and `monitor`."},
    {"erlang", "spawn_opt", 4, effect, spawn_opt<spawn_named, 3>,
     "As `spawn/3`, with the options `link` and `monitor`."},
});

}  // namespace

Table spawning_table() { return table; }

}  // namespace joist::natives
