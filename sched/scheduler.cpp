#include "sched/scheduler.hpp"

#include "sched/state/delivery.hpp"
#include "vm/assert.hpp"

namespace joist {
namespace {

// Timers and I/O are looked at once in this many reductions: two usual slices, or 20 microseconds.
constexpr Reductions poll_interval = 8000;
// What ports may use in one step, before a process has its turn.
constexpr Reductions port_turn = 4000;
// What one turn of a SystemTask counts as.
constexpr Reductions system_task_turn = 8000;
// Memory is reviewed at least once in this many reductions: a hundred of the shortest slices.
constexpr Reductions review_interval = 100 * TaskRunner::least_charge;
// If this many processes each keep 10 KiB while they wait, all fit a core's second-level cache.
constexpr std::size_t few_processes = 128;
// With more than this many runnable processes, their nurseries no longer fit any cache.
constexpr std::size_t long_run_queue = 64;

std::unique_ptr<Policy> make_policy(SchedulerState& own) {
    switch (own.runtime.options().policy) {
    case PolicyKind::single: return make_single_policy(own);
    case PolicyKind::shared: return make_shared_policy(own);
    case PolicyKind::per_scheduler: break;
    }
    return make_per_scheduler_policy(own);
}

}  // namespace

Scheduler::Scheduler(Runtime& runtime, std::size_t index, std::unique_ptr<Reactor> reactor)
    : Host(runtime.atoms(), runtime.code(), runtime.shared(), runtime.depot(),
           {process_service_, name_service_, timer_service_, port_service_, system_service_}),
      runtime_(runtime),
      own_(runtime, *this, index, std::move(reactor)),
      policy_(make_policy(own_)),
      monitor_(*this),
      tracer_(own_, monitor_),
      process_service_(own_, runtime.memory()),
      name_service_(runtime.registry(), runtime.processes()),
      timer_service_(own_),
      port_service_(own_, monitor_),
      system_service_(own_, runtime.meter()),
      runner_(own_, tracer_, port_service_, runtime.memory()),
      idle_(own_),
      poller_(own_),
      elevator_(own_, runner_),
      shutdown_(own_, runner_, poller_, timer_service_) {}

Scheduler::Step Scheduler::step() {
    if (runtime_.inspection().is_requested()) [[unlikely]]
        return Step::paused;
    if (runtime_.is_stopping()) [[unlikely]]
        return shutdown_.step();

    const Reductions used = update_reduction_counters();  // 1
    check_timers();                                       // 2
    policy_->check_balance(used);                         // 3
    policy_->migrate(own_.ready);                         // 4
    do_auxiliary_work();                                  // 5
    poll_io();                                            // 6
    const bool ran_ports = run_port_tasks();              // 7
    Process* process = pick_process();                    // 8

    if (process != nullptr) runner_.run(*process);
    const bool has_system_tasks = !own_.system_tasks.empty();
    if (has_system_tasks) [[unlikely]]
        run_system_task();
    return process != nullptr || ran_ports || has_system_tasks ? Step::worked : go_idle();
}

Reductions Scheduler::update_reduction_counters() {
    until_poll_ -= own_.charge;
    idle_.count_work(own_.charge);
    if ((until_review_ -= own_.charge) < 0) [[unlikely]]
        review_memory();
    return std::exchange(own_.charge, 0);
}

void Scheduler::check_timers() {
    if (own_.timers.may_have_any() && (timer_service_.is_behind() || is_poll_due()))
        timer_service_.fire_due();
}

void Scheduler::do_auxiliary_work() {
    runtime_.epochs().begin_step(own_.index);  // lets the slots of ended processes be used again
    if (monitor_.is_stale(shared())) [[unlikely]]
        tracer_.refresh();
    if (own_.dirty_jobs.has_any() && own_.dirty_jobs.has_finished()) [[unlikely]]
        runner_.take_back_dirty_jobs();
    if (!own_.elevations.empty()) [[unlikely]]
        elevator_.serve();
    if (shared().retired_literals.wants_sweep()) [[unlikely]]
        runtime_.reclaimer().check(own_);
}

void Scheduler::poll_io() {
    if (!is_poll_due()) return;
    until_poll_ = poll_interval;
    poller_.poll();
}

bool Scheduler::run_port_tasks() {
    while ((!own_.ready.ports.empty() || own_.run_queue.length(Priority::port) != 0) &&
           own_.charge < port_turn) {
        Task* port = policy_->next_port(own_.ready);
        if (port == nullptr) break;
        runner_.run(static_cast<Port&>(*port));
    }
    return own_.charge != 0;
}

Process* Scheduler::pick_process() {
    Task* task = policy_->next_process(own_.ready);
    JOIST_ASSERT(own_.ready.processes.empty());
    if (task == nullptr) return nullptr;
    JOIST_ASSERT(task->priority != Priority::port);
    idle_.note_busy(own_.run_queue.length() != 0);
    return static_cast<Process*>(task);
}

void Scheduler::review_memory() {
    has_few_processes = runtime_.processes().count() <= few_processes;
    runtime_.reclaimer().review(own_);
    until_review_ = std::min(review_interval, runtime_.memory().check(own_));
}

void Scheduler::run_system_task() {
    own_.charge += system_task_turn;
    own_.system_tasks.take_turn();
}

// Looking for a process to steal may have brought ports, which the next step runs.
Scheduler::Step Scheduler::go_idle() {
    const bool has_ports = own_.run_queue.length(Priority::port) != 0 && own_.is_active();
    return timer_service_.is_behind() || has_ports ? Step::worked : idle_.note_idle();
}

bool Scheduler::fall_asleep() {
    if (!idle_.fall_asleep(runner_.has_held_processes())) return false;
    runtime_.meter().note_activity();
    if (own_.trace.is_on()) tracer_.note_queues();
    return true;
}

std::optional<Instant> Scheduler::alarm() {
    return runtime_.is_stopping() ? shutdown_.alarm() : own_.timers.next_deadline();
}

void Scheduler::wake_up() {
    idle_.wake_up();
    if (runtime_.meter().has_waiters()) until_review_ = -1;
    poller_.tell_ports();
}

bool Scheduler::deliver(Pid to, Signal* signal) { return deliver_signal(own_, to, signal); }

ReferenceId Scheduler::new_reference() {
    return ReferenceId{++references_made_ * RuntimeOptions::most_schedulers + own_.index};
}

// A sweep of literals that is overdue needs a moment when no process is on a dirty thread.
bool Scheduler::has_other_work() {
    if (runtime_.reclaimer().is_overdue()) [[unlikely]]
        return false;
    return own_.has_runnable_tasks() || own_.dirty_jobs.has_any() || !own_.system_tasks.empty() ||
           own_.timers.may_have_any() || own_.reactor->expects_io();
}

bool Scheduler::has_long_run_queue() {
    return own_.ready.processes.size() + own_.run_queue.length() > long_run_queue;
}

void Scheduler::begin_dirty_call(std::shared_ptr<DirtyCall> call) {
    DirtyQueue& queue = runtime_.dirty_queue(call->kind);
    own_.dirty_jobs.send(std::move(call), queue);
}

bool Scheduler::switches_before(const SharedOperation& operation) {
    return own_.observer != nullptr && own_.observer->switches_before(operation);
}

}  // namespace joist
