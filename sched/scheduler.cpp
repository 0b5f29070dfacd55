// The scheduler's loop. What running code asks of it is in scheduler_host.cpp.
#include "sched/scheduler.hpp"

#include <spdlog/spdlog.h>

#include "sched/reports.hpp"

namespace joist {
namespace {

// Timers and I/O are looked at once in this many reductions: two full slices, or 20 microseconds.
constexpr Reductions poll_interval = 8000;
// A slice counts as at least this much, so that processes that wait at once cannot starve I/O.
constexpr Reductions least_charge = 400;
// More timers than this wait for the next step, so that a burst cannot hold up everything else.
constexpr std::size_t most_timers_per_step = 256;

}  // namespace

Scheduler::Scheduler(Runtime& runtime, std::size_t index, std::unique_ptr<Reactor> reactor)
    : Host(runtime.atoms(), runtime.code(), runtime.stores(), runtime.depot()),
      runtime_(runtime),
      index_(index),
      reactor_(std::move(reactor)),
      interpreter_(runtime.options().interpreter),
      timers_(index, reactor_->now()) {}

Scheduler::~Scheduler() {
    timers_.discard_until([](const Timer&) { return false; },
                          [this](const Timer& timer) { discard(timer); });
}

Scheduler::Step Scheduler::step() {
    runtime_.epochs().begin_step(index_);
    last_charge_ = 0;
    if (runtime_.is_stopping()) return finish_io();

    const bool poll_is_due = until_poll_ <= 0 || run_queue_.size() == 0;
    if (poll_is_due || timers_are_behind_) check_timers();
    if (poll_is_due) {
        until_poll_ = poll_interval;
        if (reactor_->expects_io()) reactor_->poll();
    }
    const bool ran_ports = run_ports();
    if (Process* process = pick_process()) {
        run(*process);
        return Step::worked;
    }
    if (ran_ports || timers_are_behind_) return Step::worked;
    if (!is_searching_) is_searching_ = runtime_.idlers().begin_search();
    return is_searching_ ? Step::searching : Step::idle;
}

void Scheduler::charge(Reductions used) {
    last_charge_ += used;
    until_poll_ -= used;
}

void Scheduler::check_timers() {
    if (!timers_.may_have_any()) return;
    timers_are_behind_ =
        timers_.fire_due(reactor_->now(), most_timers_per_step,
                         [this](TimerId id, const Timer& timer) { fire(id, timer); });
}

void Scheduler::fire(TimerId id, const Timer& timer) {
    const std::optional<Pid> to = timer.to.is_pid() ? Pid(timer.to) : whereis(timer.to);
    if (!to) return discard(timer);
    const Term id_term = Term::from_size(static_cast<std::size_t>(id));
    deliver(*to,
            timer.signal != nullptr ? timer.signal : make_signal(SignalKind::timeout, id_term));
}

void Scheduler::discard(const Timer& timer) {
    if (timer.signal != nullptr) timer.signal->destroy(blocks());
}

// Each port that is ready now gets one turn.
bool Scheduler::run_ports() {
    if (ports_.empty()) return false;
    for (TaskList turn = std::exchange(ports_, {}); !turn.empty();) {
        auto& port = static_cast<Port&>(*turn.pop());
        Signal* const signals = port.inbox.take_all().first;
        for (const Signal* signal = signals; signal != nullptr; signal = signal->following()) {
            port.accept(*signal, *this);
        }
        Signal::destroy_chain(signals, blocks());
        const std::size_t bytes = port.proceed(*this);
        charge(Port::task_reductions + static_cast<Reductions>(bytes / Port::bytes_per_reduction));
        if (!port.inbox.begin_waiting()) ports_.push(port);
    }
    return true;
}

Process* Scheduler::pick_process() {
    Task* task = run_queue_.pop();
    if (task == nullptr && steal()) task = run_queue_.pop();
    if (task == nullptr) return nullptr;
    stop_searching();
    if (run_queue_.shared_size() != 0) {
        if (const std::optional<std::size_t> helper = runtime_.idlers().choose_helper()) {
            runtime_.schedulers()[*helper]->reactor().wake();
        }
    }
    return static_cast<Process*>(task);
}

// From the next scheduler up that has anything, wrapping round.
bool Scheduler::steal() {
    const auto schedulers = runtime_.schedulers();
    for (std::size_t distance = 1; distance < schedulers.size(); ++distance) {
        const TaskList stolen =
            schedulers[(index_ + distance) % schedulers.size()]->run_queue_.steal();
        if (stolen.empty()) continue;
        run_queue_.push(stolen);
        return true;
    }
    return false;
}

void Scheduler::run(Process& process) {
    const Slice slice = interpreter_.run_slice(process, *this);
    charge(std::max(slice.used, least_charge));
    if (slice.end == Slice::End::exited) return;
    if (slice.end == Slice::End::yielded || !process.inbox.begin_waiting())
        run_queue_.push(process);
}

// A port with anything to do is in some scheduler's list, or awaits some reactor. So all output has
// been written once every scheduler has stopped.
Scheduler::Step Scheduler::finish_io() {
    reactor_->poll();
    if (run_ports()) return Step::worked;
    return reactor_->expects_io() ? Step::idle : Step::stopped;
}

void Scheduler::stop_searching() {
    if (std::exchange(is_searching_, false)) runtime_.idlers().end_search();
}

std::optional<Instant> Scheduler::fall_asleep() {
    stop_searching();
    runtime_.idlers().fall_asleep(index_, reactor_->expects_io(), [this] { check_for_deadlock(); });
    runtime_.epochs().fall_asleep(index_);
    return runtime_.is_stopping() ? std::nullopt : timers_.next_deadline();
}

void Scheduler::wake_up() {
    is_searching_ = runtime_.idlers().wake_up(index_);
    runtime_.epochs().wake_up(index_);
}

// Every scheduler is asleep, so every process is waiting. A timer for a process that has ended
// cannot change that.
void Scheduler::check_for_deadlock() {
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
