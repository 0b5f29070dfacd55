// Copies of the schedulers' own data, for a program or a person to look at. They are plain values,
// so any thread may keep one. Schedulers are named by their indexes, from zero.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "vm/host/time.hpp"
#include "vm/proc/task.hpp"
#include "vm/term/atom.hpp"

namespace joist {

// Indexed by Priority.
inline constexpr std::array<Term, priority_count> queue_names{
    "max"_atom, "high"_atom, "normal"_atom, "low"_atom, "port"_atom};

struct QueuedTask {
    Term task;  // a pid or a port
    Priority priority;
    std::size_t turns;  // how many more times it must reach the head of its queue before it runs
};

constexpr std::size_t wheel_levels = 9;

struct WheelLevel {
    Duration slot_width;
    std::size_t position;    // the slot that the wheel has turned to
    std::uint64_t occupied;  // a bit for each slot that holds a timer
    std::size_t timers;
};

using WheelView = std::array<WheelLevel, wheel_levels>;

// The part of a migration plan that is for one priority.
struct PriorityPlan {
    struct Path {
        std::size_t from;
        std::size_t to;
    };

    // What it was made from: the greatest length of each scheduler's queue.
    std::vector<std::size_t> longest;
    double average = 0;
    std::vector<Path> emigration;   // `from` sends tasks, while the queues are out of balance
    std::vector<Path> immigration;  // `to` fetches tasks, on the same condition
    std::vector<Path> evacuation;   // tasks move whatever the lengths are
};

struct PlanView {
    std::size_t number;  // the plan that the VM starts with is the first
    std::size_t online;
    std::size_t active;
    std::array<PriorityPlan, priority_count> priorities{};
};

}  // namespace joist
