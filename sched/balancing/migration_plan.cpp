#include "sched/balancing/migration_plan.hpp"

#include <algorithm>
#include <numeric>
#include "vm/assert.hpp"

namespace joist {
namespace {

// A scheduler that is busy for this share of the time counts as full.
constexpr double full = 0.9;

// The scheduler has been full of more urgent work: nothing of this priority or a lower one has run.
// Normal and low share a queue, and ports have a turn in every step.
bool makes_no_progress(const Load& load, Priority priority) {
    if (load.busy < full || priority == Priority::port) return false;
    const auto* first = load.runs.begin() + index_of(std::min(priority, Priority::normal));
    return std::accumulate(first, load.runs.begin() + index_of(Priority::port), std::size_t{0}) ==
           0;
}

void plan_priority(std::span<const Load> loads, std::size_t active, Priority priority,
                   std::vector<SchedulerPaths>& plan) {
    const std::size_t index = index_of(priority);
    std::vector<std::size_t> usable;
    std::vector<std::size_t> stalled;
    for (std::size_t i = 0; i < active; ++i)
        (makes_no_progress(loads[i], priority) ? stalled : usable).push_back(i);
    if (usable.empty()) std::swap(usable, stalled);

    const auto longest = [&](std::size_t i) {
        return static_cast<double>(loads[i].longest[index]);
    };
    std::ranges::sort(usable, {}, [&](std::size_t i) { return std::pair(longest(i), i); });
    const double average =
        std::transform_reduce(usable.begin(), usable.end(), 0.0, std::plus(), longest) /
        static_cast<double>(usable.size());
    for (SchedulerPaths& paths : plan) paths[index].average = average;

    // The longest is paired with the shortest, moving inward. The side that runs out starts again.
    const auto count = [&](auto holds) {
        return static_cast<std::size_t>(std::ranges::count_if(usable, holds, longest));
    };
    const std::size_t below = count([average](double length) { return length < average; });
    const std::size_t above = count([average](double length) { return length > average; });
    for (std::size_t i = 0; i < std::max(below, above); ++i) {
        const std::size_t from = usable[usable.size() - 1 - i % above];
        const std::size_t to = usable[i % below];
        if (i < above) plan[from][index].emigration = {to};
        if (i < below) plan[to][index].immigration = {from};
    }

    std::size_t next = 0;
    for (const std::size_t from : stalled) {
        const std::size_t to = usable[next++ % usable.size()];
        plan[from][index].emigration = {to, true};
        plan[to][index].immigration = {from, true};
    }
    for (std::size_t from = active; from < loads.size(); ++from) {
        plan[from][index].emigration = {usable[next++ % usable.size()], true};
    }
}

}  // namespace

std::size_t schedulers_needed(std::span<const Load> loads, std::size_t online) {
    double total = 0;
    for (const Load& load : loads) total += load.busy;
    return std::min(online, static_cast<std::size_t>(total / full) + 1);
}

std::vector<SchedulerPaths> plan_migration(std::span<const Load> loads, std::size_t active) {
    JOIST_ASSERT(active != 0 && active <= loads.size());
    std::vector<SchedulerPaths> plan(loads.size());
    for (std::size_t index = 0; index < priority_count; ++index)
        plan_priority(loads, active, static_cast<Priority>(index), plan);
    return plan;
}

// An evacuation is listed once, though its target may fetch along it too.
PriorityPlan view_of(std::span<const Load> loads, std::span<const SchedulerPaths> plan,
                     Priority priority) {
    JOIST_ASSERT(!plan.empty() && plan.size() == loads.size());
    PriorityPlan shown;
    for (std::size_t i = 0; i < plan.size(); ++i) {
        const Paths& paths = plan[i][index_of(priority)];
        shown.longest.push_back(loads[i].longest[index_of(priority)]);
        shown.average = paths.average;
        if (const std::optional<Paths::Path>& out = paths.emigration)
            (out->evacuates ? shown.evacuation : shown.emigration).push_back({i, out->other});
        if (paths.immigration && !paths.immigration->evacuates)
            shown.immigration.push_back({paths.immigration->other, i});
    }
    return shown;
}

}  // namespace joist
