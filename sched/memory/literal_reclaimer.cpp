#include "sched/memory/literal_reclaimer.hpp"

#include "sched/state/scheduler_state.hpp"
#include "vm/store/literal_sweep.hpp"

namespace joist {
namespace {

// A sweep is overdue once it would free this much, and twice what made it due.
constexpr std::size_t least_overdue_bytes = std::size_t{8} << 20;
constexpr Duration least_retry_interval = std::chrono::milliseconds(1);
constexpr Duration longest_review_interval = std::chrono::hours(1);

}  // namespace

void LiteralReclaimer::check(SchedulerState& own) {
    RetiredLiterals& retired = runtime_.shared().retired_literals;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || !retired.wants_sweep()) return;
    const Instant start = own.reactor->now();
    if (start < next_attempt_) return;
    const std::size_t before = retired.bytes();
    const std::size_t fresh = retired.fresh_bytes();
    const std::size_t to_read = meter_.process_bytes() + runtime_.shared().tables.bytes() + before -
                                std::min(fresh, before);
    const std::size_t due = to_read / 8;
    if (fresh < due && !retired.is_sweep_requested()) {
        is_overdue_ = retired.is_backed_up = false;
        return retired.put_off_until(due);
    }

    const Attempt outcome = attempt(own);
    const Instant end = own.reactor->now();
    is_overdue_ = outcome != Attempt::swept && outcome != Attempt::lacked_memory &&
                  fresh >= std::max(least_overdue_bytes, 2 * due);
    // Natives are not made to wait for a sweep that a frozen process is holding up. The waiting
    // process might have a higher priority, and so keep the frozen one from ever resuming.
    retired.is_backed_up = is_overdue_ && outcome != Attempt::met_frozen_process;
    if (outcome != Attempt::swept) {
        next_attempt_ = end + std::max(least_retry_interval, 4 * (end - start));
        return;
    }
    // What stays in use is looked at less and less often, unless others may need its memory.
    const bool is_dear = retired.bytes() >= meter_.limit() / 16;
    review_interval_ = retired.bytes() <= before / 2 || is_dear
                           ? least_review_interval
                           : std::min(2 * review_interval_, longest_review_interval);
    next_review_ = end + std::max(review_interval_, 100 * (end - start));
}

void LiteralReclaimer::review(SchedulerState& own) {
    RetiredLiterals& retired = runtime_.shared().retired_literals;
    if (retired.bytes() < RetiredLiterals::least_swept_bytes) [[likely]]
        return;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (lock && own.reactor->now() >= next_review_ && retired.bytes() >= meter_.total() / 64)
        retired.request_sweep();
}

bool LiteralReclaimer::has_dirty_job() {
    return std::ranges::any_of(runtime_.scheduler_states(),
                               [](const auto& each) { return !each->dirty_jobs.away().empty(); });
}

LiteralReclaimer::Attempt LiteralReclaimer::attempt(SchedulerState& own) {
    Attempt outcome = Attempt::met_long_slice;
    // It is destroyed, and so frees what it found dead, once the others are running again.
    std::optional<LiteralSweep> sweep;
    const auto sweep_all = [&] {
        if (has_dirty_job()) return Attempt::met_dirty_job;
        std::vector<Process*> processes;
        bool has_frozen = false;
        for (const Pid pid : runtime_.processes().pids()) {
            processes.push_back(runtime_.processes().find(pid));
            // A process that is back from a dirty thread but still frozen cannot be swept. It may
            // be starved for ever, so it is elevated.
            if (processes.back()->dirty_job != DirtyJobKind::mid_instruction) continue;
            own.elevations.add_once(pid);
            has_frozen = true;
        }
        if (has_frozen) return Attempt::met_frozen_process;
        sweep.emplace(runtime_.code(), runtime_.shared());
        const auto visit = [&sweep](const Signal& signal) { sweep->visit(signal); };
        for (Process* process : processes) sweep->visit(*process);
        for (const Port* port : runtime_.ports().all()) port->inbox.each_from_newest(visit);
        for (SchedulerState* each : runtime_.scheduler_states()) {
            each->timers.each([&](const Timer& timer) {
                if (timer.signal != nullptr) visit(*timer.signal);
            });
        }
        sweep->finish(own.host.copier());
        return Attempt::swept;
    };
    runtime_.inspect_from(own, [&] {
        try {
            outcome = sweep_all();
        } catch (const std::bad_alloc&) {
            outcome = Attempt::lacked_memory;
        }
    });
    return outcome;
}

}  // namespace joist
