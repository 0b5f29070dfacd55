// What a program can learn about its processes. Each answers for itself: see rpc_call().
#include "vm/natives/processes/process_info.hpp"

#include "vm/assert.hpp"
#include "vm/native_api/restartable.hpp"
#include "vm/natives/groups.hpp"
#include "vm/natives/processes/dictionary.hpp"
#include "vm/natives/processes/process_options.hpp"
#include "vm/proc/stack_trace.hpp"
#include "vm/signals/rpc.hpp"
#include "vm/store/shared_state.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/map.hpp"
#include "vm/term/node.hpp"
#include "vm/term/print.hpp"

namespace joist::natives {
namespace {

// What the reader of an item may need to know about the request.
struct InfoRequest {
    bool by_itself;                           // the process has asked about itself
    std::size_t heap_words;                   // before any of the answer was put there
    ProcessState state = ProcessState::free;  // as the asker saw it
};

bool is_sensitive(RestartableContext& context) {
    return context.caller().settings().sensitive == "true"_atom;
}

// A process in one of these states can answer only once it has left it, so only the asker sees
// them.
bool is_at_work(ProcessState state) {
    return state == ProcessState::running || state == ProcessState::dirty ||
           state == ProcessState::garbing || state == ProcessState::exiting;
}

Term status_name(ProcessState state) { return state_names[static_cast<std::size_t>(state)]; }

Term process_status(Context& context, InfoRequest request) {
    const Process& self = context.process();
    if (request.by_itself) return "running"_atom;
    if (self.is_suspended()) return "suspended"_atom;
    if (self.is_in_dirty_call) return "running"_atom;
    if (self.is_left_waiting()) return "waiting"_atom;
    return is_at_work(request.state) ? status_name(request.state) : "runnable"_atom;
}

// Reading a link, a monitor or a message is usually a cache miss.
constexpr std::size_t steps_per_record = 16;

// A list of what `item` makes of each record in one of the process's maps, where that is a value.
template <auto part, auto member>
Term list_records(RestartableContext& context, auto item) {
    const ProcessExtension* extension = context.caller().extension_if_any();
    if (extension == nullptr) return Term::nil();
    const auto& records = extension->*part.*member;
    effort::expect(records.size() * steps_per_record);
    ListBuilder list(context.heap());
    for (const auto& [key, value] : records) {
        if (const Term made = item(key, value); made.is_value()) list.add(made);
    }
    return list.finish();
}

Term links(RestartableContext& context, InfoRequest /*request*/) {
    return list_records<&ProcessExtension::links, &Links::peers>(
        context,
        [](Pid other, const Link& link) { return link.is_active() ? other.term() : Term::none(); });
}

Term monitored_by(RestartableContext& context, InfoRequest /*request*/) {
    return list_records<&ProcessExtension::monitors, &Monitors::monitored_by>(
        context, [](ReferenceId, const Monitor& watcher) { return watcher.other.term(); });
}

Term monitors(RestartableContext& context, InfoRequest /*request*/) {
    Arena& heap = context.heap();
    return list_records<&ProcessExtension::monitors, &Monitors::monitoring>(
        context, [&heap](ReferenceId, const Monitor& watch) {
            if (watch.other == Pid::nobody()) return Term::none();
            return heap.tuple({watch.other.term().is_port() ? "port"_atom : "process"_atom,
                               watch.name.is_nil()
                                   ? watch.other.term()
                                   : heap.tuple({watch.name, "nonode@nohost"_atom})});
        });
}

Term suspending(Context& context, InfoRequest /*request*/) {
    if (ProcessExtension* extension = context.process().extension_if_any()) {
        std::erase_if(extension->suspensions.suspending, [&](const auto& entry) {
            return !context.host().processes().has_process(entry.first);
        });
    }
    return list_records<&ProcessExtension::suspensions, &Suspensions::suspending>(
        context, [&context](Pid other, std::size_t count) {
            return context.heap().tuple({other.term(), Term::from_size(count), Term::small(0)});
        });
}

// An answer to another process is copied before the mailbox can change.
Term messages(RestartableContext& context, InfoRequest request) {
    if (is_sensitive(context)) return Term::nil();
    const Mailbox& mailbox = context.caller().mailbox;
    effort::expect(mailbox.size() * steps_per_record);
    effort::Meter meter;
    ListBuilder list(context.heap());
    for (const Signal* message = mailbox.oldest(); message != nullptr;
         message = message->following()) {
        meter.add(message->block_words);
        list.add(request.by_itself ? copy_term(context.heap(), context.copier(), message->term)
                                   : message->term);
    }
    return list.finish();
}

Term whole_dictionary(RestartableContext& context, InfoRequest /*request*/) {
    const Term dictionary = context.caller().dictionary;
    if (dictionary.is_nil() || is_sensitive(context)) return Term::nil();
    effort::expect(map::size(dictionary) * steps_per_record);
    return dictionary_pairs(context);
}

Term dictionary_entry(Context& context, Term key) {
    const Term dictionary = context.process().dictionary;
    const Term value =
        dictionary.is_nil() || is_sensitive(context) ? Term::none() : map::get(dictionary, key);
    return value.is_value() ? value : "undefined"_atom;
}

template <std::size_t size>
Term current_place(Context& context, InfoRequest /*request*/) {
    const Term trace = context.current_stack_trace(1);
    return trace.is_cons() ? context.heap().tuple(trace.head().fields().first(size))
                           : "undefined"_atom;
}

Term initial_call(Context& context, InfoRequest /*request*/) {
    constexpr FunctionName of_fun{"erlang"_atom, "apply"_atom, 2, 0};
    const Process& self = context.process();
    const FunctionName& function = self.was_started_on_fun ? of_fun : *self.initial_call;
    return context.heap().tuple({function.module, function.name, Term::from_size(function.arity)});
}

Term garbage_collection(Context& context, InfoRequest /*request*/) {
    const ProcessFlags flags = ProcessFlags::of(context.process());
    constexpr std::array names{"max_heap_size"_atom, "min_bin_vheap_size"_atom,
                               "min_heap_size"_atom, "fullsweep_after"_atom};
    Arena& heap = context.heap();
    return make_list(heap, names.size(), [&](std::size_t i) {
        return heap.tuple({names[i], flags.get(heap, names[i])});
    });
}

std::size_t heap_words(Context& context) {
    return context.process().heap.old_words() + context.process_heap().young_words();
}

// Joist's blocks hold no more than they must, and its messages are in the young generation.
Term garbage_collection_info(Context& context, InfoRequest request) {
    const std::size_t old = context.process().heap.old_words();
    const std::size_t young = request.heap_words - old;
    const std::size_t stack = context.stack_words();
    const auto sizes = std::to_array<std::pair<Term, std::size_t>>({
        {"old_heap_block_size"_atom, old},
        {"heap_block_size"_atom, young + stack},
        {"mbuf_size"_atom, 0},
        {"stack_size"_atom, stack},
        {"old_heap_size"_atom, old},
        {"heap_size"_atom, young},
    });
    return make_list(context.heap(), sizes.size(), [&](std::size_t i) {
        return context.heap().tuple({sizes[i].first, Term::from_size(sizes[i].second)});
    });
}

// {Id, Bytes, Holders} for each. The id is a serial number, since an address would not replay.
Term shared_binaries(RestartableContext& context, InfoRequest /*request*/) {
    ListBuilder list(context.heap());
    std::size_t id = 0;
    effort::Meter meter;
    for (const SharedHandle* handle : context.caller_heap().handle_chains()) {
        for (; handle != nullptr; handle = handle->next) {
            meter.add(steps_per_record);
            list.add(context.heap().tuple({Term::from_size(++id),
                                           Term::from_size(handle->bytes->used_bits / 8),
                                           Term::from_size(handle->bytes->holders)}));
        }
    }
    return list.finish();
}

Term backtrace(Context& context, InfoRequest /*request*/) {
    std::string text;
    const Term trace =
        is_sensitive(context) ? Term::nil() : context.current_stack_trace(max_stack_trace_depth);
    for (Term rest = trace; rest.is_cons(); rest = rest.tail())
        text += to_string(rest.head()) + '\n';
    return bits::from_bytes(context.heap(), text);
}

Term memory(RestartableContext& context, InfoRequest request) {
    effort::expect(context.caller().mailbox.size() * steps_per_record);
    std::size_t words = sizeof(Process) / sizeof(Term) + request.heap_words + context.stack_words();
    for (const Signal* message = context.caller().mailbox.oldest(); message != nullptr;
         message = message->following()) {
        words += message->block_words;
    }
    return Term::from_size(words * sizeof(Term));
}

// An item that grows with the process is read in a second phase, which may begin again on a dirty
// thread: see LongRpc. The type of its function says so.
struct Item {
    using Brief = Term (*)(Context& context, InfoRequest request);
    using Unbounded = Term (*)(RestartableContext& context, InfoRequest request);

    constexpr Item(Term item_name, Brief read) : name(item_name), read_at_once(read) {}
    constexpr Item(Term item_name, Unbounded read) : name(item_name), read_later(read) {}

    Term name;
    Brief read_at_once = nullptr;
    Unbounded read_later = nullptr;
};

// Every item but the process flags and {dictionary, Key}.
constexpr auto items = std::to_array<Item>({
    {"backtrace"_atom, backtrace},
    {"current_function"_atom, current_place<3>},
    {"current_location"_atom, current_place<4>},
    {"current_stacktrace"_atom,
     [](Context& c, InfoRequest) {
         return c.current_stack_trace(c.host().shared().backtrace_depth);
     }},
    {"garbage_collection"_atom, garbage_collection},
    {"group_leader"_atom,
     [](Context& c, InfoRequest) {
         return group_leader_of(c).is_value() ? group_leader_of(c) : "undefined"_atom;
     }},
    {"initial_call"_atom, initial_call},
    {"label"_atom,
     [](Context& c, InfoRequest) { return dictionary_entry(c, "$process_label"_atom); }},
    {"parent"_atom,
     [](Context& c, InfoRequest) {
         return c.process().parent == Pid::nobody() ? "undefined"_atom : c.process().parent.term();
     }},
    {"reductions"_atom, [](Context& c, InfoRequest) { return Term::small(c.reductions()); }},
    {"registered_name"_atom,
     [](Context& c, InfoRequest) {
         return c.host().names().name_of(c.process().pid).value_or(Term::nil());
     }},
    {"stack_size"_atom, [](Context& c, InfoRequest) { return Term::from_size(c.stack_words()); }},
    {"suspending"_atom, suspending},
    {"trap_exit"_atom,
     [](Context& c, InfoRequest) { return make_boolean(c.process().traps_exits); }},
    // Joist has no tracing and no priority messages.
    {"last_calls"_atom, [](Context&, InfoRequest) { return "false"_atom; }},
    {"priority_messages"_atom, [](Context&, InfoRequest) { return "false"_atom; }},
    {"sequential_trace_token"_atom, [](Context&, InfoRequest) { return Term::nil(); }},
    {"trace"_atom, [](Context&, InfoRequest) { return Term::small(0); }},
    {"binary"_atom, shared_binaries},
    {"dictionary"_atom, whole_dictionary},
    {"links"_atom, links},
    {"memory"_atom, memory},
    // It is read in the same phase as `messages`, so that the two agree.
    {"message_queue_len"_atom,
     [](RestartableContext& c, InfoRequest) {
         return Term::from_size(is_sensitive(c) ? 0 : c.caller().mailbox.size());
     }},
    {"messages"_atom, messages},
    {"monitored_by"_atom, monitored_by},
    {"monitors"_atom, monitors},
    {"status"_atom, process_status},
    {"heap_size"_atom,
     [](Context&, InfoRequest request) { return Term::from_size(request.heap_words); }},
    {"total_heap_size"_atom,
     [](Context& c, InfoRequest request) {
         return Term::from_size(request.heap_words + c.stack_words());
     }},
    {"garbage_collection_info"_atom, garbage_collection_info},
});

// What process_info/1 gives, in this order.
constexpr std::array usual_items{
    "current_function"_atom,  "initial_call"_atom,    "status"_atom,
    "message_queue_len"_atom, "links"_atom,           "dictionary"_atom,
    "trap_exit"_atom,         "error_handler"_atom,   "priority"_atom,
    "group_leader"_atom,      "total_heap_size"_atom, "heap_size"_atom,
    "stack_size"_atom,        "reductions"_atom,      "garbage_collection"_atom,
    "suspending"_atom};

bool is_dictionary_item(Term name) { return name.is_tuple(2) && name[0] == "dictionary"_atom; }

// Null unless it is in the table.
const Item* find_item(Term name) {
    const auto* found = std::ranges::find(items, name, &Item::name);
    return found != items.end() ? found : nullptr;
}

bool is_item(Arena& arena, Term name) {
    return find_item(name) != nullptr || is_dictionary_item(name) ||
           ProcessFlags{}.get(arena, name).is_value();
}

// {Name, Value}, or only the name of an item that is left for the second phase.
Term first_phase_of(Context& context, Term name, InfoRequest request) {
    const Item* item = find_item(name);
    if (item != nullptr && item->read_later != nullptr) return name;
    const Term value = item != nullptr ? item->read_at_once(context, request)
                       : is_dictionary_item(name)
                           ? dictionary_entry(context, name[1])
                           : ProcessFlags::of(context.process()).get(context.heap(), name);
    return context.heap().tuple({name, value});
}

// What `each` makes of an item, or of every one in a list.
Term map_items(Arena& arena, Term what, auto each) {
    if (!what.is_list()) return each(what);
    ListBuilder made(arena);
    for (Term rest = what; rest.is_cons(); rest = rest.tail()) made.add(each(rest.head()));
    return made.finish();
}

// The answer, as far as the first phase goes. `what` is an item, a list of them, or `usual`.
Term outline(Context& context, Term what, InfoRequest request) {
    Arena& heap = context.heap();
    const auto pair = [&](Term name) { return first_phase_of(context, name, request); };
    if (what != "registered_name"_atom && what != "usual"_atom) return map_items(heap, what, pair);
    const Term name = pair("registered_name"_atom);
    if (what != "usual"_atom) return name[1].is_nil() ? Term::nil() : name;
    const Term rest =
        make_list(heap, usual_items.size(), [&](std::size_t i) { return pair(usual_items[i]); });
    return name[1].is_nil() ? rest : heap.cons(name, rest);
}

// The first phase, from {Asker, What, State} to {ByItself, HeapWords, Outline}.
Term begin_answer(Context& context, Term asked) {
    const InfoRequest request{Pid(asked[0]) == context.process().pid, heap_words(context),
                              static_cast<ProcessState>(asked[2].size_value())};
    return context.heap().tuple({make_boolean(request.by_itself),
                                 Term::from_size(request.heap_words),
                                 outline(context, asked[1], request)});
}

// The second phase, which reads the items that the outline only names.
Term finish_answer(RestartableContext& context, Term begun) {
    const InfoRequest request{begun[0] == "true"_atom, begun[1].size_value()};
    return map_items(context.heap(), begun[2], [&](Term entry) {
        if (!entry.is_atom()) return entry;
        const Item* item = find_item(entry);
        JOIST_ASSERT(item != nullptr && item->read_later != nullptr);
        return context.heap().tuple({entry, item->read_later(context, request)});
    });
}

Result ask_for(Context& context, Term process, Term what) {
    static constexpr LongRpc rpc{begin_answer, finish_answer};
    if (is_of_other_run(process, Box::foreign_pid)) return "undefined"_atom;
    if (!process.is_pid()) return context.badarg();
    const auto state = static_cast<std::size_t>(context.host().processes().state_of(Pid(process)));
    return long_rpc_call(
        context, Pid(process), rpc,
        context.heap().tuple({context.process().pid.term(), what, Term::from_size(state)}),
        "undefined"_atom);
}

Result process_info(Context& context, Args args) {
    const bool asks_only_status =
        args[1] == "status"_atom ||
        (args[1].is_cons() && args[1].head() == "status"_atom && args[1].tail().is_nil());
    if (asks_only_status && args[0].is_pid()) {
        const ProcessState state = context.host().processes().settled_state_of(Pid(args[0]));
        const auto pair = [&](Term name) {
            return context.heap().tuple({name, status_name(state)});
        };
        if (is_at_work(state)) return map_items(context.heap(), args[1], pair);
    }
    const auto is_known = [&context](Term name) { return is_item(context.heap(), name); };
    const bool is_valid = args[1].is_list() ? each_of(args[1], is_known) : is_known(args[1]);
    return is_valid ? ask_for(context, args[0], args[1]) : context.badarg();
}

Result usual_info(Context& context, Args args) { return ask_for(context, args[0], "usual"_atom); }

Result processes(RestartableContext& context, Args /*args*/) {
    const std::vector<Pid> pids = context.all_pids();
    context.charge(pids.size());
    return make_list(context.heap(), pids.size(), [&](std::size_t i) { return pids[i].term(); });
}

// An iterator is the list of the processes that there were when it was made.
Result next_process(Context& context, Args args) {
    if (args[0].is_nil()) return "none"_atom;
    if (!args[0].is_cons() || !args[0].head().is_pid()) return context.badarg();
    return context.heap().tuple({args[0].head(), args[0].tail()});
}

using enum NativeKind;
constexpr auto process_info_natives = std::to_array<Native>({
    {"erlang:process_info(Pid) -> [{Item, Value}] | undefined", effect, usual_info,
     "Describes a process by its usual items, or returns `undefined` if it has ended."},
    {"erlang:process_info(Pid, Items) -> {Item, Value} | [{Item, Value}] | undefined", effect,
     process_info,
     "Returns one item about a process, or a list of items: any of Erlang's but `catchlevel`."},
    {"erlang:processes() -> Pids", effect, restartable<processes>, "Lists every process."},
    {"erlang:processes_iterator() -> Iterator", effect, restartable<processes>,
     "Returns an iterator over the processes that exist now, for `processes_next/1`."},
    {"erlang:processes_next(Iterator) -> {Pid, NewIterator} | none", effect, next_process,
     "Takes the next process from an iterator that `processes_iterator/0` made."},
});

}  // namespace

Term process_info_items(Arena& arena) {
    return make_list(arena, items.size(), [](std::size_t i) { return items[i].name; });
}

NativeGroup groups::process_info() { return {"Inspecting processes", process_info_natives}; }

}  // namespace joist::natives
