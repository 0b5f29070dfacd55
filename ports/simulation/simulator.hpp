// Runs all the schedulers of a VM on the calling thread, in virtual time. Over simulated reactors,
// the same seed gives the same run.
//
// Each scheduler has a time at which it is next free, and the earliest steps. A step takes effect
// at once, and keeps its scheduler busy for what it cost, so the schedulers overlap as real ones
// do.
#pragma once

#include <set>

#include "ports/simulation/audit.hpp"
#include "ports/simulation/event_log.hpp"
#include "sched/dirty_worker.hpp"
#include "sched/platform/observer.hpp"

namespace joist {

struct SimulationOptions {
    StrategyKind strategy = StrategyKind::random;
    std::uint64_t most_steps = UINT64_MAX;  // slices and port tasks
    std::size_t events_kept = 0;
    bool audits = false;
    bool fails_on_crash = false;  // one that no link or monitor observes
};

class Simulator final : public Observer {
public:
    // It must be made before the main process is started.
    Simulator(Runtime& runtime, World& world, const SimulationOptions& options = {});
    Simulator(const Simulator&) = delete;
    Simulator& operator=(const Simulator&) = delete;
    ~Simulator();

    // Until every scheduler has stopped. `between_steps` may inspect the VM, or stop it.
    void run(const std::function<void()>& between_steps = {});
    std::string last_events() const { return log_ ? log_->text() : ""; }
    bool has_failed_on_crash() const override { return has_failed_on_crash_; }

    // Observer.
    std::optional<SliceOptions> begin_slice(std::size_t scheduler, Process& process) override;
    void end_slice(Slice::End end) override;
    bool switches_before(const SharedOperation& operation) override;
    Duration time_for(Reductions reductions) const override {
        return reductions * time_per_reduction;
    }
    void stop_holding(std::size_t scheduler, const Process& process) override;
    void begin_elevation(Pid pid) override { running_ = pid; }
    void end_elevation() override { running_ = Pid::nobody(); }
    void begin_port_task(Term port) override;
    void note_launch(const Process& process) override;
    void note_end(const Process& process, const ExitCause& cause) override;
    void note_delivery(Pid to, const Signal& signal) override;
    void note_timer_started() override { strategy_->note_rival(); }
    void note_timer_fired(Instant deadline) override;
    void note_queue_lock(std::size_t queue) override;

private:
    // The model of costs, which docs/simulation.md states.
    static constexpr Duration time_per_reduction{2};
    static constexpr Duration time_per_step{50};
    static constexpr Duration longest_wake_up{5000};
    static constexpr Duration longest_dirty_wait{50'000};
    static constexpr Duration lock_time_in_cache{20};
    static constexpr Duration lock_time_from_afar{100};

    struct Core {
        Instant next;  // when its step or its sleep ends
        Instant busy_until{};
        bool is_asleep = false;
        bool is_waking = false;
        bool has_stopped = false;
    };
    struct Lock {
        Instant free_at;
        std::size_t last_holder = 0;
    };

    // The one that is free first, or null if all have stopped.
    Core* next_core();
    bool is_quiet() const;
    void step(Core& core);
    void plan_dirty_job();
    void count_step();

    Runtime& runtime_;
    World& world_;
    const SimulationOptions options_;
    std::unique_ptr<Strategy> strategy_;
    std::optional<EventLog> log_;
    std::optional<Audit> audit_;
    std::vector<Core> cores_;
    std::vector<Lock> locks_;
    std::array<std::unique_ptr<DirtyWorker>, 2> dirty_workers_;  // by DirtyThreadKind, once needed
    bool has_planned_dirty_job_ = false;
    std::uint64_t steps_ = 0;
    std::set<Pid> switched_;  // those whose last slice the strategy ended
    bool has_released_ = false;
    bool has_failed_on_crash_ = false;

    // Of the step that is going on.
    std::size_t stepping_ = 0;
    Duration lock_time_{};
    Pid running_ = Pid::nobody();
    bool has_switched_ = false;
};

}  // namespace joist
