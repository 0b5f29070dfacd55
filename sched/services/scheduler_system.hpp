// A scheduler's SystemService, which is behind system_info/1, statistics/1, system_flag/2 and
// halt/1. Only that scheduler may use it.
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
