// A scheduler: the loop of eight steps in step(), and the Host of the code that it runs. It starts
// no thread and never blocks. A runner calls step() while there is work, and puts it to sleep when
// there is none; only that runner's thread may touch it, unless a member says otherwise.
//
// The rest of its work is done by the parts that are its members. docs/scheduler.md says in which
// file each mechanism lives, and which designs were rejected.
#pragma once

#include <memory>
#include <optional>

#include "sched/loop/elevator.hpp"
#include "sched/loop/idle_control.hpp"
#include "sched/loop/io_poller.hpp"
#include "sched/loop/port_shutdown.hpp"
#include "sched/loop/task_runner.hpp"
#include "sched/policies/policy.hpp"
#include "sched/runtime.hpp"
#include "sched/services/scheduler_names.hpp"
#include "sched/services/scheduler_ports.hpp"
#include "sched/services/scheduler_processes.hpp"
#include "sched/services/scheduler_system.hpp"
#include "sched/services/scheduler_timers.hpp"

namespace joist {

class Scheduler final : public Host {
public:
    using Step = StepResult;

    Scheduler(Runtime& runtime, std::size_t index, std::unique_ptr<Reactor> reactor);

    Step step();
    // What the last step cost, with a least charge for each slice.
    Reductions last_charge() const { return own_.charge; }
    bool is_searching() const { return idle_.is_searching(); }

    // To sleep, the runner calls fall_asleep(), lets the reactor sleep until alarm() at the latest,
    // and calls wake_up(). If fall_asleep() gives false, work has come, and it must step instead.
    bool fall_asleep();
    std::optional<Instant> alarm();
    void wake_up();

    // For an Observer, which gives back a process that it has held.
    void take_back(Process& process) { runner_.take_back_held(process); }

    // These three are for any thread, though SchedulerState says who may touch each of its members.
    Runtime& runtime() { return runtime_; }
    std::size_t index() const { return own_.index; }
    SchedulerState& state() { return own_; }
    // Any thread may read these two once the scheduler has stopped.
    const Trace& events() const { return own_.trace; }
    const std::vector<ProcessRow>& busiest_ended() const { return tracer_.busiest_ended(); }

    // Host.
    bool deliver(Pid to, Signal* signal) override;
    ReferenceId new_reference() override;
    bool has_other_work() override;
    bool has_long_run_queue() override;
    void begin_dirty_call(std::shared_ptr<DirtyCall> call) override;
    bool switches_before(const SharedOperation& operation) override;
    Library& library() override { return runtime_.library(); }
    Instant now() override { return own_.reactor->now(); }
    MemoryBudget& memory_budget() override { return runtime_.meter(); }
    std::vector<Pid> all_pids() override { return runtime_.processes().pids(); }

private:
    // The steps of the loop. Checking the balance and migrating are done by the Policy.
    Reductions update_reduction_counters();
    void check_timers();
    void do_auxiliary_work();
    void poll_io();
    bool run_port_tasks();
    Process* pick_process();

    bool is_poll_due() const { return until_poll_ <= 0 || !own_.has_runnable_tasks(); }
    [[gnu::noinline]] void review_memory();
    [[gnu::noinline]] void run_system_task();
    Step go_idle();

    Runtime& runtime_;
    Reductions until_poll_ = 0;
    Reductions until_review_ = 0;
    std::uint64_t references_made_ = 0;
    SchedulerState own_;

    std::unique_ptr<Policy> policy_;
    MonitorReporter monitor_;
    Tracer tracer_;

    SchedulerProcesses process_service_;
    SchedulerNames name_service_;
    SchedulerTimers timer_service_;
    SchedulerPorts port_service_;
    SchedulerSystem system_service_;

    TaskRunner runner_;
    IdleControl idle_;
    IoPoller poller_;
    Elevator elevator_;
    PortShutdown shutdown_;
};

}  // namespace joist
