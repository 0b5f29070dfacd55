// What running code and drivers ask of their scheduler.
#include "sched/scheduler.hpp"
#include "sched/watching/reports.hpp"
#include "vm/term/bits.hpp"

namespace joist {
namespace {

// With this many runnable, their nurseries no longer fit any cache.
constexpr std::size_t crowded_queue = 64;

}  // namespace

Process* Scheduler::create_process() { return runtime_.processes().create(index_); }

bool Scheduler::switches_before(const SharedOperation& operation) {
    return observer_ != nullptr && observer_->switches_before(operation);
}

void Scheduler::launch(Process& process) {
    if (observer_ != nullptr) [[unlikely]]
        observer_->note_launch(process);
    process.set_state(ProcessState::runnable);
    ready_.processes.push(process);
}

void Scheduler::process_ended(Process& process, const ExitCause& cause) {
    if (observer_ != nullptr) [[unlikely]]
        observer_->note_end(process, cause);
    if (runtime_.on_process_end) [[unlikely]]
        runtime_.on_process_end(*this, process, cause);
    // Once init:stop/1 has begun, its process ends the program.
    if (process.pid == runtime_.main() && !whereis("joist_shutdown"_atom)) [[unlikely]] {
        const bool is_normal =
            cause.reason == "normal"_atom && cause.kind != ExitCause::Kind::error;
        runtime_.stop(
            is_normal ? Outcome{Outcome::Kind::returned}
                      : Outcome{Outcome::Kind::crashed, 0, exit_report(runtime_, process, cause)});
    } else if (cause.kind == ExitCause::Kind::error && !runtime_.on_process_end) [[unlikely]] {
        if (observer_ == nullptr || !observer_->has_failed_on_crash())
            complain(exit_report(runtime_, process, cause));
    }
    runtime_.registry().forget(process);
    runtime_.processes().remove(index_, process);
    process.set_state(ProcessState::free);
}

void Scheduler::complain(std::string_view lines) {
    LooseArena arena;
    port_command(console(Stream::error), bits::from_bytes(arena, lines));
}

void Scheduler::report_memory_kill(const Process& process, std::size_t bytes, Blame blame) {
    if (blame == Blame::request && runtime_.memory().is_doomed(process.pid)) return;
    complain(memory_kill_report(runtime_, process, bytes, blame));
}

void Scheduler::schedule_system_task(std::unique_ptr<SystemTask> system_task) {
    ++runtime_.memory().system_tasks_left;
    system_tasks_.push_back(std::move(system_task));
}

std::vector<Pid> Scheduler::all_pids() { return runtime_.processes().pids(); }

bool Scheduler::has_process(Pid pid) { return runtime_.processes().find(pid) != nullptr; }

bool Scheduler::has_long_run_queue() {
    return ready_.processes.size() + run_queue_.length() > crowded_queue;
}

bool Scheduler::has_other_work() {
    if (runtime_.reclaimer().is_overdue()) [[unlikely]]
        return false;
    return !ready_.processes.empty() || !ready_.ports.empty() || run_queue_.length() != 0 ||
           has_dirty_work_out() || !system_tasks_.empty() || timers_.may_have_any() ||
           reactor_->expects_io();
}

// A simulated slice takes effect at once, and its scheduler is then busy with it for a while.
ProcessState Scheduler::state_of(Pid pid) {
    const Process* process = runtime_.processes().find(pid);
    const ProcessState state = process != nullptr ? process->state() : ProcessState::free;
    if (!is_simulated || state != ProcessState::runnable) return state;
    const auto has_just_run = [pid](const auto& other) { return other->last_run() == pid; };
    return std::ranges::any_of(runtime_.schedulers(), has_just_run) ? ProcessState::running : state;
}

// A process changes its state before it takes its signals, so the inbox is read first.
ProcessState Scheduler::settled_state_of(Pid pid) {
    const Process* process = runtime_.processes().find(pid);
    return process == nullptr || process->inbox.has_signals(std::memory_order_acquire)
               ? ProcessState::free
               : state_of(pid);
}

void Scheduler::begin_dirty_call(std::shared_ptr<DirtyCall> call) {
    DirtyQueue& queue = runtime_.dirty_queue(call->kind);
    dirty_calls_.insert(call);
    queue.push({nullptr, index_, std::move(call)});
}

bool Scheduler::deliver(Pid to, Signal* signal) {
    if (observer_ != nullptr) [[unlikely]]
        observer_->note_delivery(to, *signal);
    Process* process = runtime_.processes().find(to);
    if (process == nullptr && to.term().is_port())
        return deliver(runtime_.ports().find(to.term()), signal);
    const Inbox::Pushed pushed =
        process != nullptr ? process->inbox.push(signal) : Inbox::Pushed::refused;
    if (pushed == Inbox::Pushed::woke) {
        if (process->state() == ProcessState::waiting) process->set_state(ProcessState::runnable);
        ready_.processes.push(*process);
    }
    if (pushed == Inbox::Pushed::refused) signal->destroy(blocks());
    return pushed != Inbox::Pushed::refused;
}

ReferenceId Scheduler::new_reference() {
    return ReferenceId{++references_made_ * RuntimeOptions::most_schedulers + index_};
}

bool Scheduler::register_name(Term name, Pid pid) {
    Process* process = runtime_.processes().find(pid);
    return process != nullptr && runtime_.registry().add(name, *process);
}

bool Scheduler::unregister_name(Term name) { return runtime_.registry().remove(name); }
std::optional<Pid> Scheduler::whereis(Term name) { return runtime_.registry().whereis(name); }
std::optional<Term> Scheduler::name_of(Pid pid) { return runtime_.registry().name_of(pid); }
std::vector<Term> Scheduler::registered_names() { return runtime_.registry().names(); }

Instant Scheduler::now() { return reactor_->now(); }
std::chrono::system_clock::time_point Scheduler::wall_time() { return reactor_->wall_time(); }

ResourceUse Scheduler::resource_use() { return reactor_->resource_use(); }

bool Scheduler::has_receiver(const Timer& timer) {
    if (timer.to.is_port()) return runtime_.ports().find(timer.to) != nullptr;
    return !timer.to.is_pid() || has_process(Pid(timer.to));
}

TimerId Scheduler::start_timer(const Timer& timer) {
    if (observer_ != nullptr) [[unlikely]]
        observer_->note_timer_started();
    return timers_.start(
        timer, [this](const Timer& other) { return has_receiver(other); },
        [this](const Timer& other) { discard(other); });
}

// The id comes from a reference, which need not be a timer's.
Timers* Scheduler::timers_of(TimerId timer) {
    const std::size_t index = Timers::scheduler_of(timer);
    return index < runtime_.schedulers().size() ? &runtime_.schedulers()[index]->timers_ : nullptr;
}

std::optional<Instant> Scheduler::read_timer(TimerId timer, ReferenceId owner) {
    Timers* timers = timers_of(timer);
    const std::optional<Timer> found =
        timers != nullptr ? timers->read(timer, owner) : std::nullopt;
    return found && has_receiver(*found) ? std::optional(found->deadline) : std::nullopt;
}

std::optional<Instant> Scheduler::cancel_timer(TimerId timer, ReferenceId owner) {
    Timers* timers = timers_of(timer);
    const std::optional<Timer> cancelled =
        timers != nullptr ? timers->cancel(timer, owner) : std::nullopt;
    if (!cancelled) return std::nullopt;
    discard(*cancelled);
    return has_receiver(*cancelled) ? std::optional(cancelled->deadline) : std::nullopt;
}

Term Scheduler::console(Stream stream) { return Runtime::console(stream); }

Port* Scheduler::add_port(std::unique_ptr<Port> port) {
    return runtime_.ports().add(std::move(port));
}

Term Scheduler::open_port(Term driver, Pid owner) {
    std::unique_ptr<Port> made = runtime_.make_port ? runtime_.make_port(driver, owner) : nullptr;
    if (made == nullptr) return Term::none();
    const Port* port = add_port(std::move(made));
    return port != nullptr ? port->id : Term::too_large();
}

// The consoles are the VM's own.
std::vector<Term> Scheduler::open_ports() {
    std::vector<Term> open;
    for (const Port* port : runtime_.ports().all()) {
        if (!port->is_closed && port->id.payload() > console(Stream::error).payload())
            open.push_back(port->id);
    }
    return open;
}

bool Scheduler::deliver(Port* port, Signal* signal) {
    const Inbox::Pushed pushed =
        port != nullptr ? port->inbox.push(signal) : Inbox::Pushed::refused;
    if (pushed == Inbox::Pushed::woke) ready_.ports.push(*port);
    if (pushed == Inbox::Pushed::refused) signal->destroy(blocks());
    return pushed != Inbox::Pushed::refused;
}

PortState Scheduler::port_command(Term port, Term binary) {
    Port* target = runtime_.ports().find(port);
    if (target == nullptr || target->is_closed.load(std::memory_order_relaxed)) {
        return PortState::closed;
    }
    const std::size_t bytes = bits::view(binary).size / 8;
    const std::size_t queued = target->queued_bytes.fetch_add(bytes, std::memory_order_relaxed);
    deliver(target, make_signal(SignalKind::port_command, binary));
    return queued + bytes <= Port::busy_bytes ? PortState::ready : PortState::busy;
}

void Scheduler::port_sync(Term port, Pid from, Term value) {
    if (monitor_.busy_port) tell_monitor(from, "busy_port"_atom, port);
    LooseArena arena;
    deliver(runtime_.ports().find(port),
            make_signal(SignalKind::port_sync, arena.tuple({from.term(), value})));
}

void Scheduler::notify(Port& port, Term event) {
    deliver(&port, make_signal(SignalKind::port_event, event));
}

void Scheduler::reply(Pid to, Term value) { deliver(to, make_signal(SignalKind::reply, value)); }

Library& Scheduler::library() { return runtime_.library(); }

std::vector<SchedulerStatistics> Scheduler::scheduler_statistics() {
    std::vector<SchedulerStatistics> all = runtime_.scheduler_statistics();
    all[index_].queue_length += ready_.processes.size() + ready_.ports.size();
    return all;
}

std::size_t Scheduler::set_online(std::size_t count) {
    trace({.kind = TraceEvent::Kind::plan, .count = count});
    return runtime_.balancer().set_online(count);
}

SystemInfo Scheduler::info() {
    ProcessTable& table = runtime_.processes();
    return {runtime_.schedulers().size(),
            runtime_.balancer().online(),
            runtime_.dirty_queue(DirtyKind::cpu).usual_threads(),
            runtime_.dirty_queue(DirtyKind::io).usual_threads(),
            runtime_.options().usable_cpus,
            index_ + 1,
            table.count(),
            table.limit(),
            runtime_.ports().limit(),
            runtime_.memory().meter().process_bytes(),
            runtime_.depot().shared_bytes()};
}

void Scheduler::halt(int exit_code, std::optional<Duration> time_to_flush) {
    if (time_to_flush) final_flush().limit_to(*time_to_flush);
    runtime_.stop({Outcome::Kind::halted, exit_code});
}

}  // namespace joist
