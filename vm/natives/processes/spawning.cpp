// Starting processes.
#include "vm/native_api/admit_copy.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/groups.hpp"
#include "vm/natives/processes/process_options.hpp"
#include "vm/signals/spawn.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

struct Options {
    bool link = false;
    bool monitor = false;
    MonitorOptions monitoring{};
    std::optional<ProcessFlags> flags{};
};

// A fun, or a module, a name and a list of arguments.
using Target = std::span<const Term>;

bool is_valid(Target target) {
    if (target.size() == 1) return target[0].is_fun();
    return target[0].is_atom() && target[1].is_atom() && proper_length(target[2]);
}

bool read_option(Term option, Options& options) {
    if (option == "link"_atom) return options.link = true;
    if (option == "monitor"_atom) return options.monitor = true;
    if (!option.is_tuple(2)) return false;
    if (option[0] == "monitor"_atom)
        return options.monitor = read_monitor_options(option[1], options.monitoring);
    const bool is_for_running_process = option[0] == "error_handler"_atom ||
                                        option[0] == "sensitive"_atom ||
                                        option[0] == "save_calls"_atom;
    if (!options.flags) options.flags = {Priority::normal, {}};
    return !is_for_running_process && options.flags->set(option[0], option[1]);
}

// Makes the child, without starting it. Gives none at the limit on processes. Whatever is wrong
// with the function is the new process's failure, not its parent's.
PreparedChild prepare(Context& context, Target target) {
    Host& host = context.host();
    const auto start = [&](const Word* entry, std::span<const Term> arguments,
                           const FunctionName* name) {
        PreparedChild child = prepare_child(context, entry, arguments);
        if (child) child->descend_from(context.process(), name);
        return child;
    };
    const auto start_export = [&](Term module, Term name, std::span<const Term> arguments) {
        const Export* function = context.find_export(module, name, arguments.size());
        if (function == nullptr)
            function =
                &host.code().entry(module, name, static_cast<std::uint32_t>(arguments.size()));
        return start(function->entry.load(std::memory_order_acquire), arguments, function);
    };
    if (target.size() == 1) {
        const Term fun = target[0];
        const Word* entry = fun.kind() == Box::closure ? entry_of_closure(fun) : nullptr;
        if (entry == nullptr || fun_arity(fun) != 0)
            return start_export("erlang"_atom, "apply"_atom, std::array{fun, Term::nil()});
        PreparedChild child = start(entry, closure_captured(fun), entry[-1].function);
        if (child) child->was_started_on_fun = true;
        return child;
    }
    std::array<Term, max_function_arity> arguments;
    std::size_t count = 0;
    for (Term rest = target[2]; rest.is_cons(); rest = rest.tail()) {
        if (count == arguments.size()) return start_export("erlang"_atom, "apply"_atom, target);
        arguments[count++] = rest.head();
    }
    return start_export(target[0], target[1], std::span(arguments).first(count));
}

// Sets the child's flags, link and monitor. Gives the monitor's reference, or else none().
Term apply_spawn_options(Context& context, Process& child, const Options& options) {
    Process& parent = context.process();
    if (options.flags) options.flags->apply_to(child);
    if (options.link) link_child(parent, child);
    context.charge(spawn_reductions * Context::steps_per_reduction);
    if (!options.monitor) return Term::none();
    const Term reference = begin_monitoring(context, {child.pid, Term::nil()}, options.monitoring);
    child.monitors().monitored_by.try_emplace(reference_id(reference), parent.pid, Term::nil());
    return reference;
}

Result spawn_with(Context& context, Target target, const Options& options) {
    if (!is_valid(target)) return context.badarg();
    const PreparedChild child = prepare(context, target);
    if (!child) return context.error("system_limit"_atom);
    const Term pid = child->pid.term();
    const Term reference = apply_spawn_options(context, *child, options);
    context.host().processes().launch(*child);
    return reference.is_value() ? context.heap().tuple({pid, reference}) : pid;
}

template <std::size_t size, bool link = false, bool monitor = false>
Result spawn(Context& context, Args args) {
    return spawn_with(context, {args, size}, {link, monitor});
}

template <std::size_t size>
Result spawn_opt(Context& context, Args args) {
    Options options;
    if (!each_of(args[size], [&options](Term option) { return read_option(option, options); })) {
        return context.badarg("badopt"_atom);
    }
    if (options.monitoring.tag.is_value()) admit_copy(context, options.monitoring.tag);
    return spawn_with(context, {args, size}, options);
}

template <NativeBody body>
Result on_node(Context& context, Args args) {
    return args[0] == "nonode@nohost"_atom ? body(context, args + 1) : context.badarg();
}

// The arguments are perhaps a node, a target, and perhaps options.
template <std::size_t arity>
Result spawn_request(Context& context, Args args) {
    std::span<const Term> rest(args, arity);
    const bool has_node =
        arity == 5 || (arity > 1 && args[1].is_fun()) || (arity == 4 && args[2].is_atom());
    const Term node = has_node ? rest[0] : "nonode@nohost"_atom;
    if (has_node) rest = rest.subspan(1);
    const Target target = rest.first(rest.size() < 3 ? 1 : 3);
    const Term list = rest.size() > target.size() ? rest.back() : Term::nil();
    if (!node.is_atom() || !is_valid(target) || !proper_length(list)) return context.badarg();

    Options options;
    Term tag = "spawn_reply"_atom;
    Term reply = "yes"_atom;
    Term failure = node == "nonode@nohost"_atom ? Term::none() : "noconnection"_atom;
    for (Term at = list; at.is_cons(); at = at.tail()) {
        const Term option = at.head();
        const Term name = option.is_tuple(2) ? option[0] : Term::nil();
        constexpr std::array replies{"yes"_atom, "no"_atom, "error_only"_atom, "success_only"_atom};
        if (name == "reply_tag"_atom) {
            tag = option[1];
        } else if (name == "reply"_atom && std::ranges::count(replies, option[1]) != 0) {
            reply = option[1];
        } else if (!read_option(option, options)) {
            failure = "badopt"_atom;
        }
    }
    admit_copy(context, list);
    const PreparedChild child = failure.is_value() ? PreparedChild() : prepare(context, target);
    if (!child && !failure.is_value()) failure = "system_limit"_atom;
    Term reference = child ? apply_spawn_options(context, *child, options) : Term::none();
    if (!reference.is_value()) reference = new_reference(context);
    if (reply == "yes"_atom || reply == (child ? "success_only"_atom : "error_only"_atom)) {
        const Term message =
            child ? context.heap().tuple({tag, reference, "ok"_atom, child->pid.term()})
                  : context.heap().tuple({tag, reference, "error"_atom, failure});
        signal_to(context.host(), context.process().pid, SignalKind::message, message);
    }
    if (child) context.host().processes().launch(*child);
    return reference;
}

Result abandon_request(Context& context, Args args) {
    return args[0].is_any_reference() ? Result("false"_atom) : context.badarg();
}

using enum NativeKind;
constexpr auto spawning_natives = std::to_array<Native>({
    {"erlang:spawn(Fun) -> Pid", effect, spawn<1>, "Starts a process that calls `Fun`."},
    {"erlang:spawn(Module, Function, Arguments) -> Pid", effect, spawn<3>,
     "Starts a process that calls a function by name."},
    {"erlang:spawn_link(Fun) -> Pid", effect, spawn<1, true>,
     "Starts a process that calls `Fun`, linked to the caller."},
    {"erlang:spawn_link(Module, Function, Arguments) -> Pid", effect, spawn<3, true>,
     "Starts a process that calls a function by name, linked to the caller."},
    {"erlang:spawn_monitor(Fun) -> {Pid, Reference}", effect, spawn<1, false, true>,
     "Starts a process that calls `Fun`, monitored by the caller."},
    {"erlang:spawn_monitor(Module, Function, Arguments) -> {Pid, Reference}", effect,
     spawn<3, false, true>,
     "Starts a process that calls a function by name, monitored by the caller."},
    {"erlang:spawn_opt(Fun, Options) -> Pid | {Pid, Reference}", effect, spawn_opt<1>,
     "Starts a process that calls `Fun`. The options are `link`, `monitor`, `{monitor, Options}`, "
     "and process flags such as `priority` and `max_heap_size`."},
    {"erlang:spawn_opt(Module, Function, Arguments, Options) -> Pid | {Pid, Reference}", effect,
     spawn_opt<3>,
     "Starts a process that calls a function by name, with options such as `link`, `monitor` and "
     "`priority`."},
    {"erlang:spawn(Node, Fun) -> Pid", effect, on_node<spawn<1>>,
     "Starts a process that calls `Fun`. `Node` must be this node."},
    {"erlang:spawn(Node, Module, Function, Arguments) -> Pid", effect, on_node<spawn<3>>,
     "Starts a process that calls a function by name. `Node` must be this node."},
    {"erlang:spawn_link(Node, Fun) -> Pid", effect, on_node<spawn<1, true>>,
     "Starts a linked process that calls `Fun`. `Node` must be this node."},
    {"erlang:spawn_link(Node, Module, Function, Arguments) -> Pid", effect, on_node<spawn<3, true>>,
     "Starts a linked process that calls a function by name. `Node` must be this node."},
    {"erlang:spawn_monitor(Node, Fun) -> {Pid, Reference}", effect, on_node<spawn<1, false, true>>,
     "Starts a monitored process that calls `Fun`. `Node` must be this node."},
    {"erlang:spawn_monitor(Node, Module, Function, Arguments) -> {Pid, Reference}", effect,
     on_node<spawn<3, false, true>>,
     "Starts a monitored process that calls a function by name. `Node` must be this node."},
    {"erlang:spawn_opt(Node, Fun, Options) -> Pid | {Pid, Reference}", effect,
     on_node<spawn_opt<1>>,
     "Starts a process that calls `Fun`, with options such as `link`. `Node` must be this node."},
    {"erlang:spawn_opt(Node, Module, Function, Arguments, Options) -> Pid | {Pid, Reference}",
     effect, on_node<spawn_opt<3>>,
     "Starts a process that calls a function by name, with options such as `link`. `Node` must be "
     "this node."},
    {"erlang:spawn_request(Fun) -> Request", effect, spawn_request<1>,
     "Starts a process that calls `Fun`, and sends the caller `{spawn_reply, Request, ok, Pid}` "
     "or `{spawn_reply, Request, error, Reason}`."},
    {"erlang:spawn_request(Fun, Options) -> Request", effect, spawn_request<2>,
     "Starts a process that calls `Fun`, and sends the caller a `spawn_reply`. The options are "
     "`reply`, `reply_tag` and those of `spawn_opt/2`. It also takes `(Node, Fun)`."},
    {"erlang:spawn_request(Module, Function, Arguments) -> Request", effect, spawn_request<3>,
     "Starts a process that calls a function by name, and sends the caller a `spawn_reply`. It "
     "also takes `(Node, Fun, Options)`."},
    {"erlang:spawn_request(Module, Function, Arguments, Options) -> Request", effect,
     spawn_request<4>,
     "Starts a process that calls a function by name, with options, and sends the caller a "
     "`spawn_reply`. It also takes `(Node, Module, Function, Arguments)`."},
    {"erlang:spawn_request(Node, Module, Function, Arguments, Options) -> Request", effect,
     spawn_request<5>,
     "Starts a process that calls a function by name, with options, and sends the caller a "
     "`spawn_reply`. For any node but this one, the reply is the error `noconnection`."},
    {"erlang:spawn_request_abandon(Request) -> false", effect, abandon_request,
     "Does nothing, since a spawn request is carried out before `spawn_request` returns."},
});

}  // namespace

NativeGroup groups::spawning() { return {"Spawning", spawning_natives}; }

}  // namespace joist::natives
