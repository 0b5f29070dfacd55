#include "sched/watching/snapshot.hpp"

#include "sched/state/scheduler_state.hpp"
#include "vm/proc/memory_usage.hpp"
#include "vm/proc/stack_trace.hpp"

namespace joist {
namespace {

ProcessRow describe(const Process& process) {
    ProcessRow row{.pid = process.pid, .state = process.state()};
    row.is_known = row.state == ProcessState::runnable || row.state == ProcessState::waiting ||
                   row.state == ProcessState::suspended;
    if (!row.is_known) return row;
    row.priority = process.priority;
    row.reductions = static_cast<std::size_t>(process.reductions);
    row.bytes = ProcessTable::slot_bytes() + bytes_of_terms(process);
    row.messages = process.mailbox.size() + process.inbox.count_messages();
    row.function = current_function(process);
    if (row.function == nullptr) row.function = process.initial_call;
    return row;
}

}  // namespace

Snapshot take_snapshot(RuntimeState& runtime, ProcessOrder order, std::size_t most) {
    const auto figure = order == ProcessOrder::reductions ? &ProcessRow::reductions
                        : order == ProcessOrder::memory   ? &ProcessRow::bytes
                                                          : &ProcessRow::messages;
    const auto comes_first = [figure](const ProcessRow& a, const ProcessRow& b) {
        return std::tuple(a.is_known, b.*figure, a.pid.index()) <
               std::tuple(b.is_known, a.*figure, b.pid.index());
    };
    Snapshot snapshot{runtime.now() - runtime.shared().started,
                      runtime.balancer().online(),
                      runtime.balancer().active(),
                      runtime.scheduler_statistics(),
                      0,
                      {},
                      runtime.migration_plan()};
    std::vector<ProcessRow>& rows = snapshot.processes;
    runtime.inspect([&] {
        for (const Pid pid : runtime.processes().pids()) {
            const Process* process = runtime.processes().find(pid);
            if (process == nullptr || process->state() == ProcessState::free) continue;
            ++snapshot.process_count;
            const ProcessRow row = describe(*process);
            if (rows.size() == most && (most == 0 || !comes_first(row, rows.back()))) continue;
            rows.insert(std::ranges::upper_bound(rows, row, comes_first), row);
            if (rows.size() > most) rows.pop_back();
        }
        // These are between two slices only because their schedulers are being held.
        for (const SchedulerState* each : runtime.scheduler_states()) {
            const auto row = std::ranges::find(rows, each->last_run.load(), &ProcessRow::pid);
            if (row != rows.end() && row->state == ProcessState::runnable)
                row->state = ProcessState::running;
        }
    });
    for (ProcessRow& row : rows)
        row.name = runtime.registry().name_of(row.pid).value_or(Term::nil());
    return snapshot;
}

}  // namespace joist
