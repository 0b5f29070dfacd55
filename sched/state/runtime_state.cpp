#include "sched/state/runtime_state.hpp"

#include "sched/state/scheduler_state.hpp"
#include "vm/assert.hpp"
#include "vm/signals/spawn.hpp"

namespace joist {

RuntimeState::RuntimeState(const RuntimeOptions& options, std::size_t schedulers, Instant start,
                           AtomTable& atoms, CodeTable& code)
    : options_(options),
      atoms_(atoms),
      code_(code),
      epochs_(schedulers),
      processes_(options.max_processes, schedulers, epochs_),
      idlers_(schedulers),
      run_queues_(schedulers),
      activities_(schedulers),
      balancer_(run_queues_, activities_, options.online != 0 ? options.online : schedulers, start),
      inspection_(schedulers),
      final_flush_(schedulers),
      dirty_cpu_(schedulers, schedulers),
      ports_(options.max_ports, epochs_) {
    JOIST_ASSERT(schedulers != 0 && schedulers <= RuntimeOptions::most_schedulers);
    // The run queue of the policy `single` has no lock, so it allows only one scheduler.
    JOIST_ASSERT(options.policy != PolicyKind::single || schedulers == 1);
}

void RuntimeState::add_scheduler(SchedulerState& state) {
    JOIST_ASSERT(state.index == scheduler_states_.size());
    scheduler_states_.push_back(&state);
}

void RuntimeState::start_main(const Export& function, Term argument) {
    JOIST_ASSERT(main_ == Pid::nobody());
    Host& first = scheduler_states_.front()->host;
    Process& process = *prepare_process(first, function.entry.load(), {&argument, 1});
    process.initial_call = &function;
    main_ = process.pid;
    first.processes().launch(process);
}

void RuntimeState::stop(Outcome outcome) {
    if (outcome.kind == Outcome::Kind::interrupted) final_flush_.interrupt();
    if (!stopping_.exchange(true)) outcome_ = std::move(outcome);
    wake_all();
}

void RuntimeState::pass_on_os_signal(Term signal) {
    {
        const std::lock_guard lock(os_signals_mutex_);
        os_signals_.push_back(signal);
        has_os_signals_ = true;
    }
    wake_all();
}

void RuntimeState::deliver_os_signals(Host& host) {
    const std::lock_guard lock(os_signals_mutex_);
    has_os_signals_ = false;
    const Export& deliver = code_.entry("joist_signals"_atom, "deliver"_atom, 1);
    for (const Term signal : std::exchange(os_signals_, {})) {
        if (Process* process = prepare_process(host, deliver.entry.load(), {&signal, 1})) {
            process->initial_call = &deliver;
            host.processes().launch(*process);
        } else if (signal == "sigterm"_atom) {
            stop({Outcome::Kind::interrupted, 0,
                  "joist: there are too many processes to stop in order\n"});
        }
    }
}

void RuntimeState::wake_all() {
    for (const SchedulerState* each : scheduler_states_) each->reactor->wake();
}

void RuntimeState::wake_scheduler(std::size_t scheduler) {
    if (idlers_.claim_sleeper(scheduler)) scheduler_states_[scheduler]->reactor->wake();
}

void RuntimeState::inspect(const std::function<void()>& read) {
    inspection_.run([this] { wake_all(); }, read);
}

void RuntimeState::inspect_from(const SchedulerState& caller, const std::function<void()>& read) {
    // One thread runs all the schedulers of an observed VM, so no other is in a step.
    if (caller.observer != nullptr) return read();
    inspection_.try_from(caller.index, [this] { wake_all(); }, read);
}

std::optional<PlanView> RuntimeState::migration_plan() {
    if (options_.policy != PolicyKind::per_scheduler) return std::nullopt;
    return balancer_.view();
}

Instant RuntimeState::now() { return scheduler_states_.front()->reactor->now(); }

std::vector<SchedulerStatistics> RuntimeState::scheduler_statistics() {
    const Instant present = now();
    std::vector<SchedulerStatistics> all;
    for (std::size_t i = 0; i < scheduler_states_.size(); ++i) {
        const Activity& activity = activities_[i];
        const CollectionLog& collections = scheduler_states_[i]->host.collections();
        std::size_t switches = 0;
        for (const Counter& runs : activity.runs) switches += runs.get();
        all.push_back(
            {run_queues_[i].length(), activity.busy.is_busy(),
             options_.bindings.empty() ? std::nullopt : std::optional(options_.bindings[i]),
             activity.busy.until(present), activity.reductions.get(), switches,
             activity.steals.get(), activity.migrations.get(), activity.sleeps.get(),
             collections.count.get(), collections.freed_words.get()});
        for (std::size_t priority = 0; priority < priority_count; ++priority)
            all.back().queue_lengths[priority] =
                run_queues_[i].length(static_cast<Priority>(priority));
        for (std::size_t level = 0; level < wheel_levels; ++level)
            all.back().timers[level] = scheduler_states_[i]->timers.size_of_level(level);
    }
    return all;
}

}  // namespace joist
