// The scheduler's loop. What running code asks of it is in scheduler_host.cpp.
#include "sched/scheduler.hpp"

#include <spdlog/spdlog.h>

#include "sched/watching/reports.hpp"
#include "vm/proc/memory_usage.hpp"

namespace joist {
namespace {

// Timers and I/O are looked at once in this many reductions: two usual slices, or 20 microseconds.
constexpr Reductions poll_interval = 8000;
// A slice counts as at least this much, so that processes that wait at once cannot starve I/O.
constexpr Reductions least_charge = 400;
// What ports may use in one step, before a process has its turn.
constexpr Reductions port_turn = 4000;
// What a turn of a SystemTask counts as.
constexpr Reductions system_task_turn = 8000;
// More timers than this wait for the next step, so that a burst cannot hold up everything else.
constexpr std::size_t most_timers_per_step = 256;
// An inactive scheduler is called back once tasks have been waiting for this long: twenty slices.
constexpr Reductions lasting_backlog = 80'000;
// About a thousand requests, or ten milliseconds.
constexpr Reductions frugal_backlog = 800'000;
// At 10 KiB each, they fit a core's second-level cache. They are counted once in a hundred slices.
constexpr std::size_t roomy_processes = 128;
constexpr Reductions review_interval = 100 * least_charge;

std::unique_ptr<Policy> make_policy(Scheduler& scheduler) {
    switch (scheduler.runtime().options().policy) {
    case PolicyKind::single: return make_single_policy(scheduler);
    case PolicyKind::shared: return make_shared_policy(scheduler);
    case PolicyKind::per_scheduler: break;
    }
    return make_per_scheduler_policy(scheduler);
}

}  // namespace

Scheduler::Scheduler(Runtime& runtime, std::size_t index, std::unique_ptr<Reactor> reactor)
    : Host(runtime.atoms(), runtime.code(), runtime.shared(), runtime.depot(),
           {*this, *this, *this, *this, *this}),
      runtime_(runtime),
      index_(index),
      reactor_(std::move(reactor)),
      interpreter_(runtime.options().interpreter),
      run_queue_(runtime.run_queue(index)),
      activity_(runtime.activity(index)),
      policy_(make_policy(*this)),
      trace_(runtime.options().trace_events),
      timers_(index, reactor_->now()) {
    refresh_watching();
    reactor_->on_ready = [this](Term port, unsigned readiness) {
        readiness_.emplace_back(port, readiness);
    };
}

Scheduler::~Scheduler() {
    timers_.discard_until([](const Timer&) { return false; },
                          [this](const Timer& timer) { discard(timer); });
}

Scheduler::Step Scheduler::step() {
    if (runtime_.inspection().is_requested()) [[unlikely]]
        return Step::paused;
    if (runtime_.is_stopping()) [[unlikely]]
        return finish_io();

    const Reductions used = update_reduction_counters();  // 1
    check_timers();                                       // 2
    policy_->check_balance(used);                         // 3
    policy_->migrate(ready_);                             // 4
    do_auxiliary_work();                                  // 5
    poll_io();                                            // 6
    const bool ran_ports = run_port_tasks();              // 7
    Process* process = pick_process();                    // 8

    if (process != nullptr) run(*process);
    const bool has_system_tasks = !system_tasks_.empty();
    if (has_system_tasks) [[unlikely]]
        run_system_task();
    return process != nullptr || ran_ports || has_system_tasks ? Step::worked : go_idle();
}

Reductions Scheduler::update_reduction_counters() {
    until_poll_ -= last_charge_;
    backlog_ += last_charge_;
    if ((until_review_ -= last_charge_) < 0) [[unlikely]] {
        has_few_processes = runtime_.processes().count() <= roomy_processes;
        runtime_.reclaimer().review(*this);
        until_review_ = std::min(review_interval, runtime_.memory().check(*this));
    }
    return std::exchange(last_charge_, 0);
}

void Scheduler::check_timers() {
    if (!timers_.may_have_any() || !(timers_are_behind_ || is_poll_due())) return;
    timers_are_behind_ =
        timers_.fire_due(reactor_->now(), most_timers_per_step,
                         [this](TimerId id, const Timer& timer) { fire(id, timer); });
}

std::optional<Pid> Scheduler::addressee(const Timer& timer) {
    return timer.to.is_atom() ? whereis(timer.to) : Pid(timer.to);
}

void Scheduler::fire(TimerId id, const Timer& timer) {
    if (observer_ != nullptr) [[unlikely]]
        observer_->note_timer_fired(timer.deadline);
    const std::optional<Pid> to = addressee(timer);
    if (!to) return discard(timer);
    const Term id_term = Term::from_size(static_cast<std::size_t>(id));
    deliver(*to,
            timer.signal != nullptr ? timer.signal : make_signal(SignalKind::timeout, id_term));
}

void Scheduler::discard(const Timer& timer) {
    if (timer.signal != nullptr) timer.signal->destroy(blocks());
}

void Scheduler::do_auxiliary_work() {
    runtime_.epochs().begin_step(index_);  // lets the slots of ended processes be used again
    if (shared().system_monitor.version() != monitor_version_) [[unlikely]]
        refresh_watching();
    if (has_dirty_work_out() && !dirty_results_.empty()) take_back_dirty_work();
    if (!elevations_.empty()) [[unlikely]]
        serve_elevated();
    if (shared().retired_literals.wants_sweep()) [[unlikely]]
        runtime_.reclaimer().check(*this);
}

void Scheduler::run_system_task() {
    last_charge_ += system_task_turn;
    if (!system_tasks_.front()->take_turn(*this)) return;
    system_tasks_.pop_front();
    --runtime_.memory().system_tasks_left;
}

void Scheduler::finish_freeing() {
    runtime_.memory().system_tasks_left -=
        std::erase_if(system_tasks_, [this](const auto& system_task) {
            if (system_task->sends_signals()) return false;
            while (!system_task->take_turn(*this)) {
            }
            return true;
        });
}

void Scheduler::discard_timers(std::span<const Pid> killed) {
    const auto matters = [&](const Timer& timer) {
        return has_receiver(timer) &&
               !std::binary_search(killed.begin(), killed.end(), timer.starter);
    };
    timers_.discard_unless(matters, [this](const Timer& timer) { discard(timer); });
}

void Scheduler::take_back_dirty_work() {
    for (const DirtyTicket& ticket : dirty_results_.take_all()) {
        memory_budget().settle(ticket.call != nullptr ? ticket.call->caller : ticket.process->pid);
        report_dirty_job(ticket);
        if (ticket.call != nullptr) {
            dirty_calls_.erase(ticket.call);
            if (Signal* outcome = std::exchange(ticket.call->prepared_signal, nullptr))
                deliver(ticket.call->caller, outcome);
            continue;
        }
        away_.erase(ticket.process->pid);
        if (ticket.slice.end == Slice::End::yielded &&
            ticket.process->dirty_job != DirtyJob::restart)
            ticket.process->set_state(ProcessState::runnable);
        place(*ticket.process, ticket.slice.end);
    }
    runtime_.memory().check(*this);
}

void Scheduler::poll_io() {
    if (!is_poll_due()) return;
    until_poll_ = poll_interval;
    if (runtime_.has_os_signals()) [[unlikely]]
        runtime_.deliver_os_signals(*this);
    if (reactor_->expects_io()) reactor_->poll();
    tell_ready_ports();
}

void Scheduler::tell_ready_ports() {
    for (const auto& [port, readiness] : readiness_)
        deliver(Pid(port), make_signal(SignalKind::port_event, Term::small(readiness)));
    readiness_.clear();
}

bool Scheduler::run_port_tasks() {
    while ((!ready_.ports.empty() || run_queue_.length(Priority::port) != 0) &&
           last_charge_ < port_turn) {
        Task* port = policy_->next_port(ready_);
        if (port == nullptr) break;
        run(static_cast<Port&>(*port));
    }
    return last_charge_ != 0;
}

Process* Scheduler::pick_process() {
    Task* task = policy_->next_process(ready_);
    if (task == nullptr) return nullptr;
    stop_searching();
    if (run_queue_.length() == 0) {
        backlog_ = 0;
    } else {
        ask_for_help();
    }
    return static_cast<Process*>(task);
}

void Scheduler::ask_for_help() {
    if (backlog_ < frugal_backlog && runtime_.options().is_frugal) return;
    Balancer& balancer = runtime_.balancer();
    const std::optional<std::size_t> helper = runtime_.idlers().choose_helper(
        backlog_ < lasting_backlog ? balancer.active() : balancer.online());
    if (!helper) return;
    if (*helper >= balancer.active()) {
        balancer.activate(*helper + 1);
        trace({.kind = TraceEvent::Kind::plan, .count = *helper + 1});
    }
    runtime_.schedulers()[*helper]->reactor().wake();
}

void Scheduler::begin_task(const Task& task) {
    if (!activity_.busy.is_busy()) activity_.busy.set_busy(true, reactor_->now());
    activity_.runs[index_of(task.priority)].add();
}

void Scheduler::run(Port& port) {
    if (observer_ != nullptr) [[unlikely]]
        observer_->begin_port_task(port.id);
    begin_task(port);
    const Instant start = trace_.is_on() ? reactor_->now() : Instant();
    const bool had_bytes = port.has_unwritten_bytes;
    const auto run_on = [&](const Inbox::Batch& batch) {
        const std::size_t bytes = port.run(batch.first, *this);
        Signal::destroy_chain(batch.first, blocks());
        return bytes;
    };
    const std::size_t used =
        Port::task_reductions + run_on(port.inbox.take_all()) / Port::bytes_per_reduction;
    if (port.is_finished) run_on(port.inbox.close());
    if (port.has_unwritten_bytes != had_bytes)
        had_bytes ? --runtime_.ports_with_unwritten_bytes : ++runtime_.ports_with_unwritten_bytes;
    last_charge_ += static_cast<Reductions>(used);
    activity_.reductions.add(used);
    if (trace_.is_on())
        add_to_trace({.kind = TraceEvent::Kind::port_task,
                      .start = start,
                      .took = time_since(start, static_cast<Reductions>(used)),
                      .task = port.id,
                      .count = used});
    if (port.is_finished) return runtime_.ports().remove(port);
    if (!port.inbox.begin_waiting()) ready_.push(port);
}

void Scheduler::run(Process& process) {
    if (observer_ != nullptr && !is_let_run(process)) [[unlikely]]
        return;
    begin_task(process);
    last_run_.store(process.pid, std::memory_order_relaxed);
    runtime_.inspection().set_in_slice(index_, true);
    const Slice slice = is_watched_ ? run_watched(process) : interpreter_.run_slice(process, *this);
    runtime_.inspection().set_in_slice(index_, false);
    last_charge_ += std::max(slice.used, least_charge);
    activity_.reductions.add(static_cast<std::size_t>(slice.used));
    if (observer_ != nullptr) [[unlikely]]
        observer_->end_slice(slice.end);
    place(process, slice.end);
}

void Scheduler::set_observer(Observer* observer) {
    observer_ = observer;
    is_simulated = observer != nullptr;
    run_queue_.set_observer(observer, index_);
}

bool Scheduler::is_let_run(Process& process) {
    const std::optional<SlicePlan> plan = observer_->begin_slice(index_, process);
    if (plan) interpreter_.plan_slice(*plan);
    if (!plan) ++held_processes_;
    return plan.has_value();
}

void Scheduler::take_back(Process& process) {
    --held_processes_;
    ready_.processes.push(process);
    runtime_.rouse(index_);
}

// Virtual time stands still during a step.
Duration Scheduler::time_since(Instant start, Reductions used) {
    return observer_ != nullptr ? observer_->time_for(used) : now() - start;
}

void Scheduler::place(Process& process, Slice::End end) {
    switch (end) {
    case Slice::End::exited: return;
    case Slice::End::waiting:
        if (process.inbox.begin_waiting()) return;
        if (process.state() == ProcessState::waiting) process.set_state(ProcessState::runnable);
        [[fallthrough]];
    case Slice::End::yielded: return ready_.processes.push(process);
    case Slice::End::dirty: break;
    }
    away_.emplace(process.pid, runtime_.memory().held_on_leaving(process));
    runtime_.dirty_queue(DirtyKind::cpu).push({&process, index_});
}

Scheduler::Step Scheduler::go_idle() {
    // What it stole may have been ports.
    if (timers_are_behind_ || (run_queue_.length(Priority::port) != 0 && is_active()))
        return Step::worked;
    if (activity_.busy.is_busy()) {
        activity_.busy.set_busy(false, reactor_->now());
        last_run_.store(Pid::nobody(), std::memory_order_relaxed);
    }
    backlog_ = 0;
    if (!is_active()) return Step::idle;
    if (!is_searching_) is_searching_ = runtime_.idlers().begin_search();
    return is_searching_ ? Step::searching : Step::idle;
}

void Scheduler::stop_searching() {
    if (std::exchange(is_searching_, false)) runtime_.idlers().end_search();
}

bool Scheduler::fall_asleep() {
    stop_searching();
    const auto has_work = [this] {
        const bool is_for_others = runtime_.options().policy == PolicyKind::shared && !is_active();
        return !runtime_.is_stopping() &&
               (!dirty_results_.empty() || (run_queue_.length() != 0 && !is_for_others));
    };
    const bool expects_more = reactor_->expects_io() || away_.size() + held_processes_ != 0;
    if (!runtime_.idlers().fall_asleep(index_, expects_more, has_work,
                                       [this] { check_for_deadlock(); }))
        return false;
    activity_.sleeps.add();
    runtime_.memory().meter().note_activity();
    runtime_.epochs().fall_asleep(index_);
    return true;
}

std::optional<Instant> Scheduler::alarm() {
    return runtime_.is_stopping() ? alarm_while_stopping() : timers_.next_deadline();
}

void Scheduler::wake_up() {
    is_searching_ = runtime_.idlers().wake_up(index_);
    runtime_.epochs().wake_up(index_);
    if (runtime_.memory().meter().has_waiters()) until_review_ = -1;
    tell_ready_ports();
}

// Every scheduler is asleep, so every process is waiting. A timer or a call for a process that has
// ended cannot change that.
void Scheduler::check_for_deadlock() {
    const auto is_awaited = [](const std::shared_ptr<DirtyCall>& call) {
        return !call->is_abandoned;
    };
    for (const std::unique_ptr<Scheduler>& scheduler : runtime_.schedulers()) {
        if (std::ranges::any_of(scheduler->dirty_calls_, is_awaited)) return;
    }
    if (runtime_.awaits_os_signals || runtime_.has_os_signals()) return;
    const auto matters = [this](const Timer& timer) { return has_receiver(timer); };
    for (const std::unique_ptr<Scheduler>& scheduler : runtime_.schedulers()) {
        if (scheduler->timers_.discard_until(matters, [this](const Timer& t) { discard(t); }))
            return;
    }
    if (runtime_.is_stopping()) return;
    spdlog::debug("scheduler {} found every process waiting", index_ + 1);
    runtime_.stop({Outcome::Kind::deadlocked, 0, deadlock_report(runtime_)});
}

}  // namespace joist
