// A scheduler's SystemService, which is behind system_info/1, statistics/1, system_flag/2, halt/1
// and the module `joist`. Only that scheduler may use it.
#pragma once

#include "sched/memory/memory_meter.hpp"
#include "sched/state/scheduler_state.hpp"
#include "vm/host/system_service.hpp"

namespace joist {

class SchedulerSystem final : public SystemService {
public:
    SchedulerSystem(SchedulerState& own, MemoryMeter& meter)
        : own_(own), runtime_(own.runtime), meter_(meter) {}

    SystemInfo info() override;
    std::vector<SchedulerStatistics> scheduler_statistics() override;
    std::vector<QueuedTask> run_queue(std::size_t scheduler, std::size_t most) override;
    WheelView timing_wheel(std::size_t scheduler) override;
    std::optional<PlanView> migration_plan() override { return runtime_.migration_plan(); }
    PriorityPlan plan_migration(std::span<const std::size_t> longest) override;
    ResourceUse resource_use() override { return own_.reactor->resource_use(); }
    std::chrono::system_clock::time_point wall_time() override { return own_.reactor->wall_time(); }
    std::size_t set_online(std::size_t count) override;
    void halt(int exit_code, std::optional<Duration> time_to_flush) override;

private:
    SchedulerState& own_;
    RuntimeState& runtime_;
    MemoryMeter& meter_;
};

}  // namespace joist
