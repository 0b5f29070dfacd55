// Where work is to move, from what the schedulers have done lately. These are pure functions.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "vm/host/scheduler_views.hpp"
#include "vm/proc/task.hpp"

namespace joist {

// What one scheduler has done since the last plan. The arrays are indexed by priority.
struct Load {
    double busy = 0;                                    // the share of the time that it worked
    std::array<std::size_t, priority_count> longest{};  // the greatest length of its run queue
    std::array<std::size_t, priority_count> runs{};     // how many tasks it ran
};

// Where one scheduler is to send tasks of one priority, and where it is to fetch them from.
struct Paths {
    struct Path {
        std::size_t other;
        // Tasks move whatever the lengths of the queues are.
        bool evacuates = false;

        bool operator==(const Path&) const = default;
    };

    std::optional<Path> emigration;
    std::optional<Path> immigration;
    // Otherwise they move only while the source is longer than this, and the target shorter.
    double average = 0;

    bool is_unbalanced(std::size_t source_length, std::size_t target_length) const {
        return static_cast<double>(source_length) > average &&
               static_cast<double>(target_length) < average;
    }
};

using SchedulerPaths = std::array<Paths, priority_count>;

// The fewest schedulers that can carry the load and still have a tenth of their time to spare.
std::size_t schedulers_needed(std::span<const Load> loads, std::size_t online);

// The schedulers from `active` on are evacuated, be they offline or just not needed.
std::vector<SchedulerPaths> plan_migration(std::span<const Load> loads, std::size_t active);

// One priority's part of the plan that was made from those loads.
PriorityPlan view_of(std::span<const Load> loads, std::span<const SchedulerPaths> plan,
                     Priority priority);

}  // namespace joist
