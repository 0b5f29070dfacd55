#include "sched/loop/idle_control.hpp"

#include <spdlog/spdlog.h>

#include "sched/state/delivery.hpp"
#include "sched/watching/reports.hpp"
#include "vm/assert.hpp"

namespace joist {
namespace {

// An inactive scheduler is called back once tasks have been waiting for this long: twenty slices.
constexpr Reductions lasting_backlog = 80'000;
// A VM that saves CPU wakes no helper before this: about a thousand requests, or ten milliseconds.
constexpr Reductions cpu_saving_backlog = 800'000;

}  // namespace

void IdleControl::ask_for_help() {
    RuntimeState& runtime = own_.runtime;
    if (backlog_ < cpu_saving_backlog && runtime.options().saves_cpu) return;
    Balancer& balancer = runtime.balancer();
    const std::optional<std::size_t> helper = runtime.idlers().choose_helper(
        backlog_ < lasting_backlog ? balancer.active() : balancer.online());
    if (!helper) return;
    JOIST_ASSERT(*helper != own_.index);
    if (*helper >= balancer.active()) {
        balancer.activate(*helper + 1);
        own_.add_to_trace({.kind = TraceEvent::Kind::plan, .count = *helper + 1});
    }
    runtime.scheduler_states()[*helper]->reactor->wake();
}

StepResult IdleControl::note_idle() {
    if (own_.activity.busy.is_busy()) {
        own_.activity.busy.set_busy(false, own_.reactor->now());
        own_.last_run.store(Pid::nobody(), std::memory_order_relaxed);
    }
    backlog_ = 0;
    if (!own_.is_active()) return StepResult::idle;
    if (!is_searching_) is_searching_ = own_.runtime.idlers().begin_search();
    return is_searching_ ? StepResult::searching : StepResult::idle;
}

bool IdleControl::fall_asleep(bool has_held_processes) {
    RuntimeState& runtime = own_.runtime;
    // Nobody else could find these, or would wake the scheduler for them.
    JOIST_ASSERT(own_.ready.empty() || runtime.is_stopping());
    stop_searching();
    const auto has_work = [&] {
        const bool is_for_others =
            runtime.options().policy == PolicyKind::shared && !own_.is_active();
        return !runtime.is_stopping() &&
               (own_.dirty_jobs.has_finished() || (own_.run_queue.length() != 0 && !is_for_others));
    };
    const bool expects_more =
        own_.reactor->expects_io() || !own_.dirty_jobs.away().empty() || has_held_processes;
    if (!runtime.idlers().fall_asleep(own_.index, expects_more, has_work,
                                      [this] { check_for_deadlock(); }))
        return false;
    own_.activity.sleeps.add();
    runtime.epochs().fall_asleep(own_.index);
    return true;
}

void IdleControl::wake_up() {
    JOIST_ASSERT(!is_searching_);
    is_searching_ = own_.runtime.idlers().wake_up(own_.index);
    own_.runtime.epochs().wake_up(own_.index);
}

// Every scheduler is asleep, so every process is waiting. That is a deadlock unless a timer or a
// dirty call can end a wait, and those that are for a process which has ended cannot.
void IdleControl::check_for_deadlock() {
    RuntimeState& runtime = own_.runtime;
    for (const SchedulerState* each : runtime.scheduler_states()) {
        if (each->dirty_jobs.has_awaited_call()) return;
    }
    if (runtime.awaits_os_signals || runtime.has_os_signals()) return;
    const auto matters = [&runtime](const Timer& timer) { return has_receiver(runtime, timer); };
    const auto discard = [this](const Timer& timer) { discard_timer(own_, timer); };
    for (SchedulerState* each : runtime.scheduler_states()) {
        if (each->timers.discard_until(matters, discard)) return;
    }
    if (runtime.is_stopping()) return;
    spdlog::debug("scheduler {} found every process waiting", own_.index + 1);
    runtime.stop({Outcome::Kind::deadlocked, 0, deadlock_report(runtime)});
}

}  // namespace joist
