#include "tools/watch/scheduler_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <string_view>
#include <vector>

#include "sched/timers/timing_wheel.hpp"

namespace joist {
namespace {

std::string paths_text(std::string_view kind, const std::vector<PriorityPlan::Path>& paths) {
    constexpr std::size_t most_shown = 6;
    if (paths.empty()) return "";
    std::string text = fmt::format("  {}", kind);
    for (std::size_t i = 0; i < std::min(paths.size(), most_shown); ++i)
        text += fmt::format(" {}>{}", paths[i].from + 1, paths[i].to + 1);
    return paths.size() <= most_shown
               ? text
               : fmt::format("{} and {} more", text, paths.size() - most_shown);
}

// It is rounded to a whole number of the largest unit that fits.
std::string width_text(Duration width) {
    struct Unit {
        Duration size;
        std::string_view name;
    };
    constexpr auto units = std::to_array<Unit>({{std::chrono::years(1), "y"},
                                                {std::chrono::days(1), "d"},
                                                {std::chrono::hours(1), "h"},
                                                {std::chrono::minutes(1), "m"},
                                                {std::chrono::seconds(1), "s"},
                                                {std::chrono::milliseconds(1), "ms"},
                                                {std::chrono::microseconds(1), "us"}});
    const Unit& unit =
        *std::ranges::find_if(units, [width](const Unit& each) { return each.size <= width; });
    return fmt::format("{}{}", (width + unit.size / 2) / unit.size, unit.name);
}

}  // namespace

std::string plan_table(const Snapshot& snapshot, std::size_t rows) {
    if (!snapshot.plan) return "only --policy per-scheduler has a migration plan\n";
    std::string text = fmt::format("priority  average  paths of plan {}\n", snapshot.plan->number);
    for (std::size_t i = 0; i < std::min(priority_count, rows); ++i) {
        const PriorityPlan& plan = snapshot.plan->priorities[i];
        const std::string paths = paths_text("emigration", plan.emigration) +
                                  paths_text("immigration", plan.immigration) +
                                  paths_text("evacuation", plan.evacuation);
        text += fmt::format("{:<8} {:>8.1f}{}\n", atom_text(queue_names[i]), plan.average,
                            paths.empty() ? "  none" : paths);
    }
    return text;
}

std::string wheel_table(const Snapshot& snapshot, std::size_t rows) {
    std::string text = "timers in slots of";
    for (std::size_t level = 0; level < wheel_levels; ++level)
        text += fmt::format(" {:>5}", width_text(TimingWheel::slot_width(level)));
    text += '\n';
    for (std::size_t i = 0; i < std::min(snapshot.schedulers.size(), rows); ++i) {
        text += fmt::format("scheduler {:<8}", i + 1);
        for (const std::size_t timers : snapshot.schedulers[i].timers)
            text += fmt::format(" {:>5}", timers);
        text += '\n';
    }
    return text;
}

}  // namespace joist
