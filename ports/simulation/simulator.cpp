#include "ports/simulation/simulator.hpp"

#include <fmt/format.h>

#include "ports/simulation/crashes.hpp"
#include "sched/scheduler.hpp"
#include "sched/watching/reports.hpp"
#include "vm/assert.hpp"

namespace joist {
namespace {

std::unique_ptr<Strategy> make_strategy(StrategyKind kind, World& world) {
    switch (kind) {
    case StrategyKind::random: return make_random_strategy(world);
    case StrategyKind::pct: return make_pct_strategy(world);
    case StrategyKind::steady: break;
    }
    return std::make_unique<Strategy>();
}

}  // namespace

Simulator::Simulator(Runtime& runtime, World& world, const SimulationOptions& options)
    : runtime_(runtime),
      world_(world),
      options_(options),
      strategy_(make_strategy(options.strategy, world)),
      cores_(runtime.schedulers().size(), {world.now}),
      locks_(cores_.size()) {
    if (options.events_kept != 0) log_.emplace(world, options.events_kept);
    if (options.audits) audit_.emplace(runtime);
    JOIST_CHECK(world.is_woken.size() == cores_.size());
    runtime.set_observer(this);
}

Simulator::~Simulator() { runtime_.set_observer(nullptr); }

void Simulator::run(const std::function<void()>& between_steps) {
    while (Core* core = next_core()) {
        const Instant next_event =
            world_.events.empty() ? Instant::max() : world_.events.begin()->first;
        const Instant next = std::min(core->next, next_event);
        has_released_ =
            next > world_.now && is_quiet() && !runtime_.is_stopping() && strategy_->release(next);
        if (has_released_) continue;
        if (next == Instant::max()) {
            // What they were expecting when they fell asleep has come to nothing, and the last to
            // fall asleep again finds the deadlock.
            world_.is_woken.assign(cores_.size(), true);
            continue;
        }
        world_.now = std::max(world_.now, next);
        if (next == next_event) {
            world_.events.extract(world_.events.begin()).mapped()();
        } else {
            step(*core);
        }
        plan_dirty_job();
        if (between_steps) between_steps();
    }
}

Simulator::Core* Simulator::next_core() {
    Core* first = nullptr;
    for (std::size_t i = 0; i < cores_.size(); ++i) {
        Core& core = cores_[i];
        if (core.has_stopped) continue;
        if (core.is_asleep && world_.is_woken[i]) {
            world_.is_woken[i] = false;
            // A sleep that only the strategy brought about costs the program nothing.
            const Duration delay =
                has_released_ ? Duration() : world_.chance.up_to(longest_wake_up);
            core.next = std::min(core.next, std::max(core.busy_until, world_.now + delay));
            core.is_waking = true;
        }
        if (first == nullptr || core.next < first->next) first = &core;
    }
    return first;
}

bool Simulator::is_quiet() const {
    return std::ranges::all_of(cores_,
                               [](const Core& core) { return core.is_asleep && !core.is_waking; });
}

void Simulator::step(Core& core) {
    stepping_ = static_cast<std::size_t>(&core - cores_.data());
    Scheduler& scheduler = *runtime_.schedulers()[stepping_];
    JOIST_CHECK(!core.has_stopped && core.next <= world_.now && running_ == Pid::nobody());
    lock_time_ = {};
    core.is_waking = false;
    if (std::exchange(core.is_asleep, false)) scheduler.wake_up();
    const Scheduler::Step step = scheduler.step();
    JOIST_CHECK(step != Scheduler::Step::paused);
    running_ = Pid::nobody();
    const Duration work = time_per_step + time_for(scheduler.last_charge());
    core.next = world_.now + lock_time_ + work + world_.chance.up_to(work / 4);
    core.busy_until = core.next;
    core.has_stopped = step == Scheduler::Step::stopped;
    if (step != Scheduler::Step::worked && !core.has_stopped && scheduler.fall_asleep()) {
        core.is_asleep = true;
        const std::optional<Instant> alarm = scheduler.alarm();
        core.next = alarm ? std::max(*alarm, core.next) + world_.chance.up_to(longest_wake_up)
                          : Instant::max();
    }
    if (!audit_ || runtime_.is_stopping()) return;
    if (const std::string fault = audit_->after_step(*strategy_); !fault.empty())
        runtime_.stop(
            {Outcome::Kind::crashed, 0, "joist: a fault in Joist itself: " + fault + '\n'});
}

// A lock has one holder at a time, and costs more if its cache line must come from another core.
void Simulator::note_queue_lock(std::size_t queue) {
    Lock& lock = locks_[queue];
    const bool is_in_cache = std::exchange(lock.last_holder, stepping_) == stepping_;
    lock.free_at = std::max(lock.free_at, world_.now + lock_time_) +
                   (is_in_cache ? lock_time_in_cache : lock_time_from_afar);
    lock_time_ = lock.free_at - world_.now;
}

// Plans an event at which all the dirty jobs that are then waiting are done, in no virtual time.
void Simulator::plan_dirty_job() {
    const auto has_job = [this](DirtyThreadKind kind) {
        return !runtime_.dirty_queue(kind).empty();
    };
    if (has_planned_dirty_job_ || !(has_job(DirtyThreadKind::cpu) || has_job(DirtyThreadKind::io)))
        return;
    has_planned_dirty_job_ = true;
    world_.at(world_.now + world_.chance.up_to(longest_dirty_wait), [this, has_job] {
        has_planned_dirty_job_ = false;
        for (const DirtyThreadKind kind : {DirtyThreadKind::cpu, DirtyThreadKind::io}) {
            std::unique_ptr<DirtyWorker>& worker = dirty_workers_[static_cast<std::size_t>(kind)];
            if (worker == nullptr) worker = std::make_unique<DirtyWorker>(runtime_, kind, 0);
            while (has_job(kind)) worker->step();
        }
    });
}

void Simulator::count_step() {
    if (++steps_ <= options_.most_steps || runtime_.is_stopping()) return;
    runtime_.stop({Outcome::Kind::crashed, 0,
                   fmt::format("joist: the run is still going after {} steps, which is its "
                               "--max-steps\n",
                               options_.most_steps)});
}

std::optional<SliceOptions> Simulator::begin_slice(std::size_t scheduler, Process& process) {
    JOIST_CHECK(scheduler == stepping_);
    if (strategy_->holds(*runtime_.schedulers()[scheduler], process)) return std::nullopt;
    count_step();
    running_ = process.pid;
    has_switched_ = false;
    if (log_) log_->perform(running_);
    // On a core of its own, a process can do more after a signal to it has been sent.
    const bool is_continuation = switched_.erase(running_) != 0 &&
                                 runtime_.balancer().online() > 1 && world_.chance.one_in(2);
    return SliceOptions{strategy_->slice_length(runtime_.options().interpreter.slice_reductions),
                        is_continuation};
}

void Simulator::end_slice(Slice::End end) {
    JOIST_CHECK(running_.term().is_pid() && running_ != Pid::nobody());
    if (has_switched_ && end == Slice::End::yielded) switched_.insert(running_);
    strategy_->end_slice(running_, end, has_switched_);
}

void Simulator::stop_holding(std::size_t scheduler, const Process& process) {
    strategy_->stop_holding(*runtime_.schedulers()[scheduler], process);
}

void Simulator::begin_port_task(Term port) {
    count_step();
    running_ = Pid(port);
}

bool Simulator::switches_before(const SharedOperation& operation) {
    has_switched_ = strategy_->switches();
    if (log_) log_->approach(running_, operation);
    if (log_ && !has_switched_) log_->perform(running_);
    return has_switched_;
}

void Simulator::note_delivery(Pid to, const Signal& signal) {
    if (log_) log_->signal(running_, to, signal);
    if (audit_) audit_->note_delivery(signal);
}

void Simulator::note_timer_fired(Instant deadline) {
    if (audit_) audit_->note_timer(deadline, world_.now);
    // An audit reports that as the fault of the run, with the events that led to it.
    JOIST_CHECK(audit_.has_value() || deadline <= world_.now);
}

void Simulator::note_launch(const Process& process) {
    strategy_->note_rival();
    if (log_ && running_ != Pid::nobody()) log_->spawn(running_, process);
}

void Simulator::note_end(const Process& process, const ExitCause& cause) {
    JOIST_CHECK(process.pid == running_);
    if (log_) log_->end(running_, cause);
    if (!options_.fails_on_crash || process.pid == runtime_.main() || runtime_.is_stopping() ||
        !is_unobserved_crash(runtime_, process, cause))
        return;
    has_failed_on_crash_ = true;
    runtime_.stop(
        {Outcome::Kind::crashed, 0,
         exit_report(runtime_, process, cause) + "joist: no link or monitor observes that\n"});
}

}  // namespace joist
