// Setting and watching the schedulers.
#include <functional>

#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/groups.hpp"
#include "vm/proc/stack_trace.hpp"
#include "vm/store/shared_state.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

// The caller's own scheduler may be among those that changed, so it goes on in a new slice.
Result in_next_slice(Context& context, Term value) {
    context.charge(context.steps_left());
    return context.resume(first_argument, {value});
}

// A process can take back only its own requests. Gives how many requests all processes had before
// this call.
std::size_t request_wall_time(Context& context, bool is_wanted) {
    std::atomic<std::size_t>& all = context.host().shared().wall_time_requests;
    std::size_t& own = context.process().accounting().wall_time_requests;
    if (!is_wanted && own == 0) return all;
    is_wanted ? ++own : --own;
    return is_wanted ? all++ : all--;
}

Result system_flag(Context& context, Args args) {
    Host& host = context.host();
    const Term value = args[1];
    if (args[0] == "scheduler_wall_time"_atom && is_boolean(value)) {
        return make_boolean(request_wall_time(context, value == "true"_atom) != 0);
    }
    if (!value.is_size()) return context.badarg();
    if (args[0] == "backtrace_depth"_atom) {
        return Term::from_size(host.shared().backtrace_depth.exchange(
            std::min(value.size_value(), max_stack_trace_depth)));
    }
    if (args[0] != "schedulers_online"_atom ||
        value.size_value() - 1 >= host.system().info().schedulers)
        return context.badarg();
    return in_next_slice(context, Term::from_size(host.system().set_online(value.size_value())));
}

Term with_change(Context& context, std::atomic<std::int64_t>& last, std::int64_t total) {
    return context.heap().tuple({Term::small(total), Term::small(total - last.exchange(total))});
}

std::int64_t whole_milliseconds(Duration time) {
    return std::chrono::floor<std::chrono::milliseconds>(time).count();
}

Result statistics(Context& context, Args args) {
    Host& host = context.host();
    Arena& heap = context.heap();
    SharedState& shared = host.shared();
    const Term item = args[0];
    const Duration age = host.now() - shared.started;
    if (item == "wall_clock"_atom)
        return with_change(context, shared.last_wall_clock, whole_milliseconds(age));
    if (item == "runtime"_atom)
        return with_change(context, shared.last_runtime,
                           whole_milliseconds(host.system().resource_use().cpu_time));

    const std::vector<SchedulerStatistics> all = host.system().scheduler_statistics();
    const auto sum = [&all](auto figure) {
        std::size_t total = 0;
        for (const SchedulerStatistics& scheduler : all) total += std::invoke(figure, scheduler);
        return Term::from_size(total);
    };

    const auto each = [&](auto figure) {
        return make_list(heap, all.size(), [&](std::size_t i) {
            return Term::from_size(std::invoke(figure, all[i]));
        });
    };
    constexpr auto queued = &SchedulerStatistics::queue_length;
    const auto active = [](const SchedulerStatistics& scheduler) {
        return scheduler.queue_length + (scheduler.is_busy ? 1 : 0);
    };
    if (item == "reductions"_atom || item == "exact_reductions"_atom) {
        const Reductions in_slice = context.reductions() - context.process().reductions;
        return with_change(context, shared.last_reductions,
                           sum(&SchedulerStatistics::reductions).small_value() + in_slice);
    }
    if (item == "context_switches"_atom)
        return heap.tuple({sum(&SchedulerStatistics::switches), Term::small(0)});
    if (item == "garbage_collection"_atom) {
        return heap.tuple({sum(&SchedulerStatistics::collections),
                           sum(&SchedulerStatistics::freed_words), Term::small(0)});
    }
    if (item == "run_queue"_atom || item == "total_run_queue_lengths"_atom) return sum(queued);
    if (item == "run_queue_lengths"_atom) return each(queued);
    if (item == "total_active_tasks"_atom) return sum(active);
    if (item == "active_tasks"_atom) return each(active);
    if (item != "scheduler_wall_time"_atom) return context.badarg();
    if (shared.wall_time_requests == 0) return "undefined"_atom;
    const Term total = Term::small((host.now() - shared.started).count());
    return make_list(heap, all.size(), [&](std::size_t i) {
        return heap.tuple({Term::from_size(i + 1), Term::small(all[i].busy_time.count()), total});
    });
}

constexpr auto limits = std::to_array<std::pair<Term, std::size_t MonitorSettings::*>>({
    {"long_gc"_atom, &MonitorSettings::long_gc_ms},
    {"long_schedule"_atom, &MonitorSettings::long_schedule_ms},
    {"large_heap"_atom, &MonitorSettings::large_heap_words},
});

Term describe(Context& context, const MonitorSettings& settings) {
    if (settings.monitor == Pid::nobody() ||
        !context.host().processes().has_process(settings.monitor))
        return "undefined"_atom;
    Arena& heap = context.heap();
    Term options = Term::nil();
    if (settings.long_mailbox != 0) {
        const Term bounds = heap.tuple(
            {Term::from_size(settings.short_mailbox), Term::from_size(settings.long_mailbox)});
        options = heap.cons(heap.tuple({"long_message_queue"_atom, bounds}), options);
    }
    for (const auto& [name, limit] : limits) {
        if (settings.*limit != 0)
            options = heap.cons(heap.tuple({name, Term::from_size(settings.*limit)}), options);
    }
    if (settings.busy_port) options = heap.cons("busy_port"_atom, options);
    if (settings.busy_dist_port) options = heap.cons("busy_dist_port"_atom, options);
    return heap.tuple({settings.monitor.term(), options});
}

bool read_monitor_option(Term option, MonitorSettings& settings) {
    if (option == "busy_port"_atom) return settings.busy_port = true;
    if (option == "busy_dist_port"_atom) return settings.busy_dist_port = true;
    if (!option.is_tuple(2)) return false;
    const Term value = option[1];
    for (const auto& [name, limit] : limits) {
        if (option[0] != name || !value.is_size()) continue;
        settings.*limit = std::max<std::size_t>(value.size_value(), 1);
        return true;
    }
    if (option[0] != "long_message_queue"_atom || !value.is_tuple(2) || !value[0].is_size() ||
        !value[1].is_size())
        return false;
    settings.short_mailbox = value[0].size_value();
    settings.long_mailbox = value[1].size_value();
    return settings.short_mailbox < settings.long_mailbox;
}

Result set_monitor(Context& context, Args args) {
    MonitorSettings settings;
    if (args[0] != "undefined"_atom && !args[1].is_nil()) {
        const auto accepts = [&settings](Term option) {
            return read_monitor_option(option, settings);
        };
        if (!args[0].is_pid() || !context.host().processes().has_process(Pid(args[0])) ||
            !each_of(args[1], accepts))
            return context.badarg();
        settings.monitor = Pid(args[0]);
    }
    return in_next_slice(
        context, describe(context, context.host().shared().system_monitor.exchange(settings)));
}

Result set_monitor_by_pair(Context& context, Args args) {
    if (args[0] == "undefined"_atom) return with_default<set_monitor, Term::nil()>(context, args);
    return args[0].is_tuple(2) ? set_monitor(context, args[0].fields().data()) : context.badarg();
}

Result get_monitor(Context& context, Args /*args*/) {
    return describe(context, context.host().shared().system_monitor.get());
}

using enum NativeKind;
constexpr auto schedulers_natives = std::to_array<Native>({
    {"erlang:system_flag(Flag, Value) -> Previous", effect, system_flag,
     "Sets `schedulers_online`, `scheduler_wall_time` or `backtrace_depth` for the whole VM."},
    {"erlang:statistics(Item) -> Value", effect, statistics,
     "Reads `reductions`, `exact_reductions`, `context_switches`, `run_queue`, "
     "`run_queue_lengths`, `total_run_queue_lengths`, `active_tasks`, `total_active_tasks`, "
     "`scheduler_wall_time`, `garbage_collection`, `wall_clock` or `runtime`. The lists leave out "
     "dirty threads."},
    {"erlang:system_monitor() -> {Pid, Options} | undefined", effect, get_monitor,
     "Returns the process that is the system monitor, and what it is told of."},
    {"erlang:system_monitor(Setting) -> Previous", effect, set_monitor_by_pair,
     "Sets the system monitor from `{Pid, Options}`, or turns it off with `undefined`."},
    {"erlang:system_monitor(Pid, Options) -> Previous", effect, set_monitor,
     "Makes `Pid` the system monitor, which is sent a message for each `long_schedule`, "
     "`long_gc`, `large_heap`, `busy_port` or `long_message_queue` that `Options` asks for."},
});

}  // namespace

NativeGroup groups::schedulers() { return {"The system", schedulers_natives}; }

}  // namespace joist::natives
