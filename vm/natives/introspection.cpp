// What a program can learn about its processes and its VM.
#include "vm/natives/catalogue.hpp"
#include "vm/natives/dictionary.hpp"
#include "vm/proc/signalling.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

Term links(Context& context) {
    ListBuilder list(context.heap());
    for (const auto& [other, link] : context.process().ties().links) {
        if (link.is_active()) list.add(other.term());
    }
    return list.finish();
}

Term monitored_by(Context& context) {
    ListBuilder list(context.heap());
    for (const auto& [id, watcher] : context.process().ties().watchers)
        list.add(watcher.other.term());
    return list.finish();
}

struct Item {
    Term name;
    Term (*read)(Context& context);
};

constexpr auto items = std::to_array<Item>({
    {"dictionary"_atom, dictionary_pairs},
    {"links"_atom, links},
    {"monitored_by"_atom, monitored_by},
    {"message_queue_len"_atom,
     [](Context& c) { return Term::from_size(c.process().mailbox.size()); }},
    {"reductions"_atom, [](Context& c) { return Term::small(c.reductions()); }},
    {"registered_name"_atom,
     [](Context& c) { return c.host().name_of(c.process().pid).value_or(Term::nil()); }},
    {"trap_exit"_atom, [](Context& c) { return make_boolean(c.process().traps_exits); }},
});

Term answer(Context& context, Term index) {
    const Item& item = items[index.size_value()];
    const Term value = item.read(context);
    const bool is_nameless = item.name == "registered_name"_atom && value.is_nil();
    return is_nameless ? value : context.heap().tuple({item.name, value});
}

Result process_info(Context& context, Args args) {
    const auto* item = std::ranges::find(items, args[1], &Item::name);
    if (!args[0].is_pid() || item == items.end()) return context.badarg();
    return ask(context, Pid(args[0]), answer, Term::small(item - items.begin()), "undefined"_atom);
}

Result processes(Context& context, Args /*args*/) {
    const std::vector<Pid> pids = context.host().processes();
    context.charge(pids.size());
    return make_list(context.heap(), pids.size(), [&](std::size_t i) { return pids[i].term(); });
}

Result system_info(Context& context, Args args) {
    const SystemFigures figures = context.host().figures();
    const Term item = args[0];
    if (item == "schedulers"_atom || item == "schedulers_online"_atom) {
        return Term::from_size(figures.schedulers);
    }
    if (item == "scheduler_id"_atom) return Term::from_size(figures.scheduler_id);
    if (item == "process_count"_atom) return Term::from_size(figures.process_count);
    if (item == "process_limit"_atom) return Term::from_size(figures.process_limit);
    return context.badarg();
}

Result memory(Context& context, Args args) {
    if (args[0] != "processes"_atom) return context.badarg();
    return Term::from_size(context.host().figures().process_bytes);
}

using enum NativeKind;
constexpr auto table = std::to_array<Native>({
    {"erlang", "process_info", 2, effect, process_info,
     "One of `dictionary`, `links`, `monitored_by`, `message_queue_len`, `reductions`, "
     "`registered_name` and `trap_exit` for a process, or `undefined` if it has ended."},
    {"erlang", "processes", 0, effect, processes, "The pid of every process."},
    {"erlang", "system_info", 1, effect, system_info,
     "One of `schedulers`, `schedulers_online`, `scheduler_id`, `process_count` and "
     "`process_limit`."},
    {"erlang", "memory", 1, effect, memory,
     "With `processes`: the bytes in all processes, with their heaps, stacks and messages."},
});

}  // namespace

Table introspection_table() { return table; }

}  // namespace joist::natives
