// What a program can learn about its VM.
#include <fmt/core.h>

#include "vm/native_api/default_argument.hpp"
#include "vm/natives/groups.hpp"
#include "vm/natives/processes/process_options.hpp"
#include "vm/store/shared_state.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/number.hpp"

namespace joist::natives {
namespace {

// The release whose behaviour Joist follows, for when no OTP is installed.
Otp otp_of(Context& context) {
    return context.host().library().otp().value_or(Otp{"", "29", "17.0"});
}

constexpr auto fixed_items = std::to_array<std::pair<Term, Term>>({
    {"alloc_util_allocators"_atom, Term::nil()},
    {"build_type"_atom, "opt"_atom},
    {"creation"_atom, Term::small(0)},
    {"debug_compiled"_atom, "false"_atom},
    {"dynamic_trace"_atom, "none"_atom},
    {"emu_flavor"_atom, "emu"_atom},
    {"emu_type"_atom, "opt"_atom},
    {"ets_always_compress"_atom, "false"_atom},
    {"endian"_atom, std::endian::native == std::endian::little ? "little"_atom : "big"_atom},
    {"heap_type"_atom, "private"_atom},
    {"kernel_poll"_atom, "true"_atom},
    {"lock_checking"_atom, "false"_atom},
    {"lock_counting"_atom, "false"_atom},
    {"modified_timing_level"_atom, "undefined"_atom},
    {"smp_support"_atom, "true"_atom},
    {"threads"_atom, "true"_atom},
    {"time_correction"_atom, "true"_atom},
    {"time_offset"_atom, "final"_atom},
    {"time_warp_mode"_atom, "no_time_warp"_atom},
    {"wordsize"_atom, Term::from_size(sizeof(Term))},
});

Term text_item(Context& context, Term item) {
    Arena& heap = context.heap();
    if (item == "machine"_atom) return byte_list(heap, "Joist");
    if (item == "otp_release"_atom) return byte_list(heap, otp_of(context).release);
    if (item == "version"_atom) return byte_list(heap, otp_of(context).erts_version);
    if (item == "os_type"_atom) return heap.tuple({"unix"_atom, "linux"_atom});
    if (item == "system_architecture"_atom) return byte_list(heap, JOIST_ARCHITECTURE);
    if (item != "system_version"_atom) return Term::none();
    return byte_list(
        heap, fmt::format("Joist {} for Erlang/OTP {}\n", JOIST_VERSION, otp_of(context).release));
}

Term bindings(Context& context) {
    std::vector<Term> cpus;
    for (const SchedulerStatistics& scheduler : context.host().system().scheduler_statistics()) {
        cpus.push_back(scheduler.cpu ? Term::small(*scheduler.cpu) : "unbound"_atom);
    }
    return context.heap().tuple(cpus);
}

Term figure_item(Context& context, Term item) {
    Host& host = context.host();
    if (item == "atom_count"_atom) return Term::from_size(host.atoms().size());
    if (item == "atom_limit"_atom) return Term::from_size(host.atoms().capacity());
    if (item == "ets_count"_atom) return Term::from_size(host.shared().tables.all().size());
    if (item == "start_time"_atom)
        return number::from_int64(context.heap(), host.shared().started.time_since_epoch().count());
    if (item == "context_reductions"_atom) return Term::small(context.slice_reductions());
    if (item == "backtrace_depth"_atom) return Term::from_size(host.shared().backtrace_depth);
    const SystemInfo info = host.system().info();
    if (item == "schedulers"_atom) return Term::from_size(info.schedulers);
    if (item == "schedulers_online"_atom) return Term::from_size(info.online);
    if (item == "dirty_cpu_schedulers"_atom || item == "dirty_cpu_schedulers_online"_atom)
        return Term::from_size(info.dirty_cpu_threads);
    if (item == "dirty_io_schedulers"_atom) return Term::from_size(info.dirty_io_threads);
    if (item == "logical_processors"_atom || item == "logical_processors_online"_atom ||
        item == "logical_processors_available"_atom)
        return Term::from_size(info.usable_cpus);
    if (item == "multi_scheduling"_atom)
        return info.schedulers > 1 ? "enabled"_atom : "disabled"_atom;
    if (item == "scheduler_bindings"_atom) return bindings(context);
    if (item == "scheduler_id"_atom) return Term::from_size(info.scheduler_id);
    if (item == "process_count"_atom) return Term::from_size(info.process_count);
    if (item == "port_count"_atom) return Term::from_size(host.ports().open_ports().size());
    if (item == "port_limit"_atom) return Term::from_size(info.port_limit);
    if (item == "process_limit"_atom) return Term::from_size(info.process_limit);
    return Term::none();
}

// Joist has none of BEAM's allocators, and answers as BEAM does when they are turned off.
Term allocator_item(Context& context, Term item) {
    if (item.is_tuple(2) && (item[0] == "allocator"_atom || item[0] == "allocator_sizes"_atom))
        return item[1].is_list() ? Term::nil() : "false"_atom;
    if (!item.is_tuple(3) || item[0] != "memory_internal"_atom) return Term::none();
    Arena& heap = context.heap();
    ListBuilder kinds(heap);
    for (Term rest = item[2]; rest.is_cons(); rest = rest.tail())
        kinds.add(heap.tuple({rest.head(), "false"_atom}));
    signal_to(context.host(), context.process().pid, SignalKind::message,
              heap.tuple({item[1], Term::small(1), kinds.finish()}));
    return "true"_atom;
}

Result system_info(Context& context, Args args) {
    Term item = args[0];
    if (item.is_tuple(2) && item[0] == "wordsize"_atom &&
        (item[1] == "internal"_atom || item[1] == "external"_atom))
        item = item[0];
    if (const Term answer = allocator_item(context, item); answer.is_value()) return answer;
    const auto* fixed = std::ranges::find(fixed_items, item, &std::pair<Term, Term>::first);
    if (fixed != fixed_items.end()) return fixed->second;
    if (const Term text = text_item(context, item); text.is_value()) return text;
    if (item == "message_queue_data"_atom) return ProcessSettings{}.message_queue_data;
    if (item == "min_heap_size"_atom || item == "min_bin_vheap_size"_atom ||
        item == "fullsweep_after"_atom) {
        return context.heap().tuple({item, ProcessFlags{}.get(context.heap(), item)});
    }
    if (item == "max_heap_size"_atom) return ProcessFlags{}.get(context.heap(), item);
    return context.checked(figure_item(context, item));
}

constexpr std::array memory_kinds{"total"_atom,  "processes"_atom, "processes_used"_atom,
                                  "system"_atom, "atom"_atom,      "atom_used"_atom,
                                  "binary"_atom, "code"_atom,      "ets"_atom};

std::size_t bytes_of(Host& host, Term kind) {
    if (kind == "processes"_atom || kind == "processes_used"_atom)
        return host.system().info().process_bytes;
    if (kind == "binary"_atom) return host.system().info().binary_bytes;
    if (kind == "atom"_atom || kind == "atom_used"_atom) return host.atoms().bytes();
    std::size_t bytes = 0;
    if (kind == "code"_atom) {
        bytes = host.code().bytes();
    } else if (kind == "ets"_atom) {
        for (const auto& table : host.shared().tables.all())
            bytes += table->totals().words * sizeof(Term);
    } else {
        // A process may hold pages that it has not touched, and so are not resident.
        const std::size_t processes = host.system().info().process_bytes;
        bytes = std::max(host.system().resource_use().resident_bytes, processes) -
                (kind == "system"_atom ? processes : 0);
    }
    return bytes;
}

Result memory(Context& context, Args args) {
    const auto is_kind = [](Term kind) { return std::ranges::count(memory_kinds, kind) != 0; };
    const auto amount = [&context](Term kind) {
        return Term::from_size(bytes_of(context.host(), kind));
    };
    if (is_kind(args[0])) return amount(args[0]);
    ListBuilder pairs(context.heap());
    const bool is_valid = each_of(args[0], [&](Term kind) {
        if (is_kind(kind)) pairs.add(context.heap().tuple({kind, amount(kind)}));
        return is_kind(kind);
    });
    return is_valid ? pairs.finish() : context.badarg();
}

Result all_memory(Context& context, Args /*args*/) {
    const Term kinds = context.heap().list(memory_kinds);
    return memory(context, &kinds);
}

Result nodes(Context& context, Args args) {
    bool has_this = false;
    const auto is_kind = [&has_this](Term kind) {
        const bool is_own = kind == "this"_atom || kind == "known"_atom;
        has_this |= is_own;
        return is_own || kind == "visible"_atom || kind == "hidden"_atom ||
               kind == "connected"_atom;
    };
    if (!(args[0].is_atom() ? is_kind(args[0]) : each_of(args[0], is_kind)))
        return context.badarg();
    return has_this ? context.heap().list({"nonode@nohost"_atom}) : Term::nil();
}

using enum NativeKind;
constexpr auto system_info_natives = std::to_array<Native>({
    {"erlang:system_info(Item) -> Value", effect, system_info,
     "Returns a property of the VM, such as `schedulers`, `process_count`, `atom_count`, "
     "`otp_release` or `wordsize`. Items about BEAM's own internals raise `badarg`."},
    {"erlang:memory() -> [{Kind, Bytes}]", effect, all_memory,
     "Lists the memory in use: the `total`, and that of `processes`, `system`, `atom`, `binary`, "
     "`code` and `ets`."},
    {"erlang:memory(Kinds) -> Bytes | [{Kind, Bytes}]", effect, memory,
     "Returns the memory in use for one kind or a list of kinds: `processes` (with their heaps, "
     "stacks and messages), `binary`, `atom`, `code` or `ets`. `total` is the resident size, and "
     "`system` is that minus the processes."},
    {"erlang:is_alive() -> false", effect, always<"false"_atom>,
     "Tells that this node is not part of a distributed system."},
    {"erlang:nodes() -> []", effect, always<Term::nil()>,
     "Lists the connected nodes, of which there are never any."},
    {"erlang:nodes(Kinds) -> Nodes", effect, nodes,
     "Returns a list of this node if `Kinds` has `this` or `known`, and otherwise `[]`."},
    {"erlang:get_cookie() -> nocookie", effect, always<"nocookie"_atom>,
     "Tells that this node has no cookie for distribution."},
    {"erlang:dt_spread_tag(Boolean) -> true", effect, always<"true"_atom>,
     "Does nothing, as on a BEAM that is built without dynamic tracing."},
    {"erlang:dt_restore_tag(TagData) -> true", effect, always<"true"_atom>,
     "Does nothing, as on a BEAM that is built without dynamic tracing."},
    {"erlang:dt_get_tag_data() -> undefined", effect, always<"undefined"_atom>,
     "Does nothing, as on a BEAM that is built without dynamic tracing."},
    {"erlang:dt_prepend_vm_tag_data(IoData) -> IoData", effect, first_argument,
     "Returns its argument, as on a BEAM that is built without dynamic tracing."},
    {"erlang:dt_append_vm_tag_data(IoData) -> IoData", effect, first_argument,
     "Returns its argument, as on a BEAM that is built without dynamic tracing."},
    {"erts_internal:no_aux_work_threads() -> 2", effect, always<Term::small(2)>,
     "Returns one more than the number of replies that `system_info({memory_internal, _, _})` "
     "sends."},
    {"error_logger:warning_map() -> warning", effect, always<"warning"_atom>,
     "Tells that warnings are logged as warnings, as in `erl` by default."},
    {"io:printable_range() -> latin1", effect, always<"latin1"_atom>,
     "Tells which characters `~p` prints as text: those of Latin-1, as in `erl` by default."},
    {"net_kernel:monitor_nodes(Boolean) -> ok", effect, always<"ok"_atom>,
     "Does nothing, since no node ever connects or leaves."},
    {"net_kernel:monitor_nodes(Boolean, Options) -> ok", effect, always<"ok"_atom>,
     "Does nothing, since no node ever connects or leaves."},
    {"net_kernel:dflag_unicode_io(Pid) -> true", effect, always<"true"_atom>,
     "Tells that the I/O server `Pid` takes Unicode requests, as every one does."},
});

}  // namespace

NativeGroup groups::system_info() { return {"The system", system_info_natives}; }

}  // namespace joist::natives
