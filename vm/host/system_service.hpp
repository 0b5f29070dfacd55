// The part of a Host that reports on the VM as a whole, sets how many schedulers it uses, and stops
// it. Only the scheduler's own thread may call it.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "vm/host/scheduler_views.hpp"
#include "vm/host/time.hpp"

namespace joist {

// The counts and the time are since the VM started.
struct SchedulerStatistics {
    std::size_t queue_length;
    bool is_busy;
    std::optional<int> cpu;  // the one that it is bound to
    Duration busy_time;
    std::size_t reductions;
    std::size_t switches;
    std::size_t steals;      // tasks that it took
    std::size_t migrations;  // tasks that it sent or fetched by the migration plan
    std::size_t sleeps;
    std::size_t collections;
    std::size_t freed_words;
    std::array<std::size_t, priority_count> queue_lengths{};  // they add up to `queue_length`
    std::array<std::size_t, wheel_levels> timers{};           // at each level of its timing wheel
};

// What erlang:system_info/1 and erlang:memory/0 report.
struct SystemInfo {
    std::size_t schedulers;
    std::size_t online;
    std::size_t active;
    std::size_t dirty_cpu_threads;  // at most
    std::size_t dirty_io_threads;
    std::size_t usable_cpus;
    std::size_t scheduler_id;  // from 1
    std::size_t process_count;
    std::size_t process_limit;
    std::size_t port_limit;
    std::size_t process_bytes;  // processes with their heaps, stacks and signals
    std::size_t binary_bytes;
};

// What the whole VM has used, as the operating system counts it.
struct ResourceUse {
    Duration cpu_time;
    std::size_t resident_bytes;
};

class SystemService {
public:
    virtual SystemInfo info() = 0;
    virtual std::vector<SchedulerStatistics> scheduler_statistics() = 0;
    // These two take a scheduler's index. The first gives at most `most` tasks from each queue.
    virtual std::vector<QueuedTask> run_queue(std::size_t scheduler, std::size_t most) = 0;
    virtual WheelView timing_wheel(std::size_t scheduler) = 0;
    // Empty under a policy that follows no plan.
    virtual std::optional<PlanView> migration_plan() = 0;
    // What the planner makes of the greatest queue lengths of one or more schedulers.
    virtual PriorityPlan plan_migration(std::span<const std::size_t> longest) = 0;
    virtual ResourceUse resource_use() = 0;
    // The time of day. Worker::now() gives the monotonic time.
    virtual std::chrono::system_clock::time_point wall_time() = 0;

    // `count` is from 1 to the number of schedulers. Gives how many were online before.
    virtual std::size_t set_online(std::size_t count) = 0;
    // Without `time_to_flush`, the VM waits until sockets and child programs have taken all that is
    // queued for them.
    virtual void halt(int exit_code, std::optional<Duration> time_to_flush) = 0;

protected:
    ~SystemService() = default;
};

}  // namespace joist
