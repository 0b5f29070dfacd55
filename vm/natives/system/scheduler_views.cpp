// The module `joist`: what the schedulers hold in their run queues, timing wheels and migration
// plan. Programs number the schedulers from 1.
#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/map.hpp"

namespace joist::natives {
namespace {

// A scheduler's queue is locked while it is listed.
constexpr std::size_t most_tasks_listed = 1000;
// As many as a VM can have.
constexpr std::size_t most_schedulers_planned = 1024;
// The planner compares lengths with their average as doubles, which must hold the sum exactly.
constexpr std::size_t longest_queue_planned = std::size_t{1} << 32;

Term map_of(Arena& heap, std::initializer_list<map::Entry> entries) {
    return map::from_entries(heap, {entries.begin(), entries.size()});
}

Term list_of_sizes(Arena& heap, std::span<const std::size_t> sizes) {
    return make_list(heap, sizes.size(),
                     [sizes](std::size_t i) { return Term::from_size(sizes[i]); });
}

std::optional<std::size_t> scheduler_index(Context& context, Term id) {
    if (!id.is_size() || id.size_value() - 1 >= context.host().system().info().schedulers)
        return std::nullopt;
    return id.size_value() - 1;
}

Term describe_queues(Arena& heap, const SchedulerStatistics& scheduler) {
    std::array<map::Entry, priority_count> entries{};
    for (std::size_t i = 0; i < priority_count; ++i)
        entries[i] = {queue_names[i], Term::from_size(scheduler.queue_lengths[i])};
    return map::from_entries(heap, entries);
}

Result list_schedulers(Context& context, Args /*args*/) {
    Arena& heap = context.heap();
    const SystemInfo info = context.host().system().info();
    const std::vector<SchedulerStatistics> all = context.host().system().scheduler_statistics();
    context.charge(all.size() * Context::steps_per_reduction);
    return make_list(heap, all.size(), [&](std::size_t i) {
        const SchedulerStatistics& each = all[i];
        const Term state = i >= info.online   ? "offline"_atom
                           : i >= info.active ? "inactive"_atom
                                              : "active"_atom;
        const std::size_t timers = std::reduce(each.timers.begin(), each.timers.end());
        return map_of(heap, {{"id"_atom, Term::from_size(i + 1)},
                             {"state"_atom, state},
                             {"queues"_atom, describe_queues(heap, each)},
                             {"timers"_atom, Term::from_size(timers)},
                             {"steals"_atom, Term::from_size(each.steals)},
                             {"migrations"_atom, Term::from_size(each.migrations)},
                             {"sleeps"_atom, Term::from_size(each.sleeps)}});
    });
}

Result list_run_queue(Context& context, Args args) {
    const std::optional<std::size_t> index = scheduler_index(context, args[0]);
    if (!index) return context.badarg();
    Arena& heap = context.heap();
    const std::vector<QueuedTask> tasks =
        context.host().system().run_queue(*index, most_tasks_listed);
    context.charge(tasks.size());
    return make_list(heap, tasks.size(), [&](std::size_t i) {
        return heap.tuple({tasks[i].task, queue_names[index_of(tasks[i].priority)],
                           Term::from_size(tasks[i].turns)});
    });
}

Term describe_level(Arena& heap, std::size_t number, const WheelLevel& level) {
    ListBuilder slots(heap);
    for (std::uint64_t rest = level.occupied; rest != 0; rest &= rest - 1)
        slots.add(Term::small(std::countr_zero(rest)));
    const auto width = static_cast<double>(level.slot_width.count()) / 1e6;
    return map_of(heap, {{"level"_atom, Term::from_size(number)},
                         {"slot_ms"_atom, heap.flonum(width)},
                         {"position"_atom, Term::from_size(level.position)},
                         {"slots"_atom, slots.finish()},
                         {"timers"_atom, Term::from_size(level.timers)}});
}

Result list_timing_wheel(Context& context, Args args) {
    const std::optional<std::size_t> index = scheduler_index(context, args[0]);
    if (!index) return context.badarg();
    Arena& heap = context.heap();
    const WheelView wheel = context.host().system().timing_wheel(*index);
    return make_list(heap, wheel.size(),
                     [&](std::size_t i) { return describe_level(heap, i, wheel[i]); });
}

Term describe_plan(Context& context, const PriorityPlan& plan) {
    Arena& heap = context.heap();
    const auto pairs = [&heap](const std::vector<PriorityPlan::Path>& paths) {
        return make_list(heap, paths.size(), [&](std::size_t i) {
            return heap.tuple(
                {Term::from_size(paths[i].from + 1), Term::from_size(paths[i].to + 1)});
        });
    };
    context.charge(plan.longest.size());
    return map_of(heap, {{"longest"_atom, list_of_sizes(heap, plan.longest)},
                         {"average"_atom, heap.flonum(plan.average)},
                         {"emigration"_atom, pairs(plan.emigration)},
                         {"immigration"_atom, pairs(plan.immigration)},
                         {"evacuation"_atom, pairs(plan.evacuation)}});
}

Result current_plan(Context& context, Args /*args*/) {
    const std::optional<PlanView> plan = context.host().system().migration_plan();
    if (!plan) return "undefined"_atom;
    std::vector<map::Entry> entries{{"number"_atom, Term::from_size(plan->number)},
                                    {"online"_atom, Term::from_size(plan->online)},
                                    {"active"_atom, Term::from_size(plan->active)}};
    for (std::size_t i = 0; i < priority_count; ++i)
        entries.push_back({queue_names[i], describe_plan(context, plan->priorities[i])});
    return map::from_entries(context.heap(), entries);
}

Result plan_for_lengths(Context& context, Args args) {
    std::vector<std::size_t> longest;
    const auto accepts = [&longest](Term length) {
        if (!length.is_size() || length.size_value() > longest_queue_planned) return false;
        longest.push_back(length.size_value());
        return longest.size() <= most_schedulers_planned;
    };
    if (!each_of(args[0], accepts) || longest.empty()) return context.badarg();
    return describe_plan(context, context.host().system().plan_migration(longest));
}

using enum NativeKind;
constexpr auto scheduler_views_natives = std::to_array<Native>({
    {"joist:schedulers() -> [Map]", effect, list_schedulers,
     "Describes each scheduler: its `id`; its `state`, which is `active`, `inactive` or `offline`; "
     "its `queues`, a map from `max`, `high`, `normal`, `low` and `port` to how many tasks wait; "
     "its `timers`; and its counts of `steals`, `migrations` and `sleeps`."},
    {"joist:run_queue(Id) -> [{Task, Priority, Turns}]", effect, list_run_queue,
     "Lists the pids and ports that wait on the scheduler `Id`, from head to tail: the queue of "
     "`max`, that of `high`, that of `normal` and `low`, and that of ports, up to 1000 from each. "
     "`Turns` is how many more times the task must reach the head before it runs."},
    {"joist:timing_wheel(Id) -> [Map]", effect, list_timing_wheel,
     "Describes each `level` of the timing wheel of the scheduler `Id`: the milliseconds that a "
     "slot spans (`slot_ms`), the slot that the wheel has turned to (`position`), the `slots` that "
     "hold a timer, and the number of `timers`."},
    {"joist:migration_plan() -> Map | undefined", effect, current_plan,
     "Returns the present plan: its `number`, how many schedulers are `online` and `active`, and "
     "under each of `max`, `high`, `normal`, `low` and `port` a map as from `plan_migration/1`. "
     "The policies `shared` and `single` have no plan."},
    {"joist:plan_migration(Lengths) -> Map", effect, plan_for_lengths,
     "Runs the planner on a list of the greatest queue lengths of 1 to 1024 schedulers, and "
     "changes "
     "nothing. The map has that list (`longest`), its `average`, and lists of `{From, To}` paths "
     "for `emigration`, `immigration` and `evacuation`."},
});

}  // namespace

NativeGroup groups::scheduler_views() { return {"The system", scheduler_views_natives}; }

}  // namespace joist::natives
