// Which schedulers are online, which of those are active, and the current migration plan. The
// online ones are the lowest, and the active ones the lowest of those: as few as can carry the
// load, which is compaction. Any scheduler may use it.
//
// A scheduler keeps a copy of its own paths, and looks at `version` to see whether that is stale.
// The lock orders all else.
#pragma once

#include <atomic>
#include <mutex>

#include "sched/balancing/activity.hpp"
#include "sched/balancing/migration_plan.hpp"
#include "sched/queues/run_queue.hpp"

namespace joist {

class Balancer {
public:
    Balancer(std::span<RunQueue> queues, std::span<const Activity> activities, std::size_t online,
             Instant now);

    std::size_t online() const { return online_.load(std::memory_order_relaxed); }
    std::size_t active() const { return active_.load(std::memory_order_relaxed); }
    std::size_t version() const { return version_.load(std::memory_order_relaxed); }
    SchedulerPaths paths_of(std::size_t scheduler);
    PlanView view();

    // Measures the loads and plans anew. Gives false, and does nothing, if another scheduler has
    // made a plan since `seen_version`.
    bool check(std::size_t seen_version, Instant now);
    // These plan anew on the loads that were last measured. The first gives the old count.
    std::size_t set_online(std::size_t count);
    void activate(std::size_t count);

private:
    struct Reading {
        Duration busy{};
        std::array<std::size_t, priority_count> runs{};
    };

    void plan_for(std::size_t active);

    std::span<RunQueue> queues_;
    std::span<const Activity> activities_;
    alignas(cache_line_bytes) std::atomic<std::size_t> online_;
    std::atomic<std::size_t> active_ = 0;
    std::atomic<std::size_t> version_ = 0;

    alignas(cache_line_bytes) std::mutex mutex_;
    Instant last_check_;
    std::vector<Reading> readings_;
    std::vector<Load> loads_;
    std::vector<SchedulerPaths> plan_;
};

}  // namespace joist
