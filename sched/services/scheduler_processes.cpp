#include "sched/services/scheduler_processes.hpp"

#include <algorithm>

#include "sched/watching/reports.hpp"
#include "vm/assert.hpp"

namespace joist {

Process* SchedulerProcesses::create_process() { return runtime_.processes().create(own_.index); }

void SchedulerProcesses::launch(Process& process) {
    JOIST_ASSERT(process.state() == ProcessState::free);
    JOIST_ASSERT(runtime_.processes().find(process.pid) == &process);
    if (own_.observer != nullptr) [[unlikely]]
        own_.observer->note_launch(process);
    process.set_state(ProcessState::runnable);
    own_.ready.processes.push(process);
}

void SchedulerProcesses::process_ended(Process& process, const ExitCause& cause) {
    JOIST_ASSERT(process.state() == ProcessState::exiting && process.inbox.is_closed());
    if (own_.observer != nullptr || runtime_.on_process_end || process.pid == runtime_.main() ||
        cause.kind == ExitCause::Kind::error) [[unlikely]]
        report_end(process, cause);
    runtime_.registry().forget(process);
    runtime_.processes().remove(own_.index, process);
    process.set_state(ProcessState::free);
}

void SchedulerProcesses::report_end(Process& process, const ExitCause& cause) {
    if (own_.observer != nullptr) own_.observer->note_end(process, cause);
    if (runtime_.on_process_end) runtime_.on_process_end(own_.host, process, cause);
    const bool is_error = cause.kind == ExitCause::Kind::error;
    // The end of the main process stops the VM, unless init:stop/1 has begun and will do that.
    if (process.pid == runtime_.main() && !runtime_.registry().whereis("joist_shutdown"_atom)) {
        runtime_.stop(
            cause.reason == "normal"_atom && !is_error
                ? Outcome{Outcome::Kind::returned}
                : Outcome{Outcome::Kind::crashed, 0, exit_report(runtime_, process, cause)});
    } else if (is_error && !runtime_.on_process_end &&
               (own_.observer == nullptr || !own_.observer->has_failed_on_crash())) {
        print_report(own_.host, exit_report(runtime_, process, cause));
    }
}

void SchedulerProcesses::report_memory_kill(const Process& process, std::size_t bytes,
                                            Blame blame) {
    if (blame == Blame::request && memory_.is_doomed(process.pid)) return;
    print_report(own_.host, memory_kill_report(runtime_, process, bytes, blame));
}

void SchedulerProcesses::schedule_system_task(std::unique_ptr<SystemTask> task) {
    own_.system_tasks.push(std::move(task));
}

bool SchedulerProcesses::has_process(Pid pid) { return runtime_.processes().contains(pid); }

// Where one thread runs every scheduler, no other process is ever in a slice. The one that a
// scheduler ran last then counts as running, as it would be on a core of its own.
ProcessState SchedulerProcesses::state_of(Pid pid) {
    const Process* process = runtime_.processes().find(pid);
    const ProcessState state = process != nullptr ? process->state() : ProcessState::free;
    if (own_.observer == nullptr || state != ProcessState::runnable) return state;
    const bool has_just_run =
        std::ranges::any_of(runtime_.scheduler_states(),
                            [pid](const SchedulerState* each) { return each->last_run == pid; });
    return has_just_run ? ProcessState::running : state;
}

// A process changes its state before it takes its signals, so the inbox is read first.
ProcessState SchedulerProcesses::settled_state_of(Pid pid) {
    const Process* process = runtime_.processes().find(pid);
    return process == nullptr || process->inbox.has_signals(std::memory_order_acquire)
               ? ProcessState::free
               : state_of(pid);
}

void SchedulerProcesses::elevate(Pid owing, const Process& asker) {
    own_.elevations.add_until_reply(owing, asker);
}

}  // namespace joist
