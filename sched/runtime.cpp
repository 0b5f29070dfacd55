#include "sched/runtime.hpp"

#include "sched/scheduler.hpp"
#include "vm/signals/spawn.hpp"

namespace joist {

Runtime::Runtime(const RuntimeOptions& options, std::vector<std::unique_ptr<Reactor>> reactors,
                 std::array<std::unique_ptr<Port>, 2> consoles, AtomTable& atoms, CodeTable& code)
    : options_(options),
      atoms_(atoms),
      code_(code),
      epochs_(reactors.size()),
      processes_(options.max_processes, reactors.size(), epochs_),
      idlers_(reactors.size()),
      run_queues_(reactors.size()),
      activities_(reactors.size()),
      balancer_(run_queues_, activities_, options.online != 0 ? options.online : reactors.size(),
                reactors.front()->now()),
      inspection_(reactors.size()),
      final_flush_(reactors.size()),
      dirty_cpu_(reactors.size(), reactors.size()),
      ports_(options.max_ports, epochs_) {
    for (std::unique_ptr<Reactor>& reactor : reactors) {
        schedulers_.push_back(
            std::make_unique<Scheduler>(*this, schedulers_.size(), std::move(reactor)));
    }
    for (std::unique_ptr<Port>& console : consoles) ports_.add(std::move(console));
    Reactor& clock = schedulers_.front()->reactor();
    shared_.started = clock.now();
    shared_.time_offset = clock.wall_time().time_since_epoch() - shared_.started.time_since_epoch();
}

Runtime::~Runtime() {
    BlockCache& blocks = schedulers_.front()->blocks();
    for (const Pid pid : processes_.pids()) {
        Process& process = *processes_.find(pid);
        Signal::destroy_chain(process.inbox.close().first, blocks);
        process.release(blocks);
    }
    const auto drop_call = [&blocks](const DirtyTicket& ticket) {
        if (ticket.call != nullptr) Signal::destroy_chain(ticket.call->prepared_signal, blocks);
    };
    for (const std::unique_ptr<Scheduler>& scheduler : schedulers_)
        scheduler->dirty_results().each(drop_call);
    for (Port* port : ports_.all()) {
        Signal::destroy_chain(port->inbox.close().first, blocks);
    }
}

void Runtime::start_main(const Export& function, Term argument) {
    Scheduler& first = *schedulers_.front();
    Process& process = *prepare_process(first, function.entry.load(), {&argument, 1});
    process.initial_call = &function;
    main_ = process.pid;
    first.launch(process);
}

void Runtime::stop(Outcome outcome) {
    if (outcome.kind == Outcome::Kind::interrupted) final_flush_.interrupt();
    if (!stopping_.exchange(true)) outcome_ = std::move(outcome);
    wake_all();
}

void Runtime::pass_on_os_signal(Term signal) {
    {
        const std::lock_guard lock(os_signals_mutex_);
        os_signals_.push_back(signal);
        has_os_signals_ = true;
    }
    wake_all();
}

void Runtime::deliver_os_signals(Scheduler& scheduler) {
    const std::lock_guard lock(os_signals_mutex_);
    has_os_signals_ = false;
    const Export& deliver = code_.entry("joist_signals"_atom, "deliver"_atom, 1);
    for (const Term signal : std::exchange(os_signals_, {})) {
        if (Process* process = prepare_process(scheduler, deliver.entry.load(), {&signal, 1})) {
            process->initial_call = &deliver;
            scheduler.launch(*process);
        } else if (signal == "sigterm"_atom) {
            stop({Outcome::Kind::interrupted, 0,
                  "joist: there are too many processes to stop in order\n"});
        }
    }
}

void Runtime::wake_all() {
    for (const std::unique_ptr<Scheduler>& scheduler : schedulers_) scheduler->reactor().wake();
}

void Runtime::rouse(std::size_t scheduler) {
    if (idlers_.rouse(scheduler)) schedulers_[scheduler]->reactor().wake();
}

void Runtime::inspect(const std::function<void()>& read) {
    inspection_.run([this] { wake_all(); }, read);
}

void Runtime::inspect_from(const Scheduler& scheduler, const std::function<void()>& read) {
    if (scheduler.is_simulated) return read();
    inspection_.try_from(scheduler.index(), [this] { wake_all(); }, read);
}

Instant Runtime::now() { return schedulers_.front()->reactor().now(); }

std::vector<SchedulerStatistics> Runtime::scheduler_statistics() {
    const Instant present = now();
    std::vector<SchedulerStatistics> all;
    for (std::size_t i = 0; i < schedulers_.size(); ++i) {
        const Activity& activity = activities_[i];
        const CollectionLog& collections = schedulers_[i]->collections();
        std::size_t switches = 0;
        for (const Counter& runs : activity.runs) switches += runs.get();
        all.push_back(
            {run_queues_[i].length(), activity.busy.is_busy(),
             options_.bindings.empty() ? std::nullopt : std::optional(options_.bindings[i]),
             activity.busy.until(present), activity.reductions.get(), switches,
             activity.steals.get(), activity.migrations.get(), activity.sleeps.get(),
             collections.count.get(), collections.freed_words.get()});
    }
    return all;
}

}  // namespace joist
