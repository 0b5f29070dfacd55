#include "sched/loop/task_runner.hpp"

#include "sched/state/delivery.hpp"

namespace joist {

// It is alive, no thread is running it, and no sender could wake it and so queue it a second time.
bool TaskRunner::is_between_slices(const Process& process) {
    const ProcessState state = process.state();
    return state != ProcessState::free && state != ProcessState::running &&
           state != ProcessState::woken && !process.inbox.is_waiting() &&
           !process.inbox.is_closed();
}

void TaskRunner::run_observed(Process& process) {
    JOIST_CHECK(is_between_slices(process));
    const std::optional<SliceOptions> plan = own_.observer->begin_slice(own_.index, process);
    if (!plan) {
        ++held_processes_;
        return;
    }
    own_.interpreter.set_next_slice(*plan);
    const Slice slice = interpret(process);
    JOIST_CHECK((slice.end == Slice::End::exited) != is_between_slices(process));
    own_.observer->end_slice(slice.end);
    place(process, slice.end);
}

void TaskRunner::take_back_held(Process& process) {
    JOIST_CHECK(held_processes_ != 0 && is_between_slices(process));
    --held_processes_;
    own_.ready.processes.push(process);
    own_.runtime.wake_scheduler(own_.index);
}

bool TaskRunner::handle_signals(Process& process) {
    JOIST_ASSERT(is_between_slices(process));
    if (own_.observer != nullptr) own_.observer->begin_elevation(process.pid);
    inspected_.set_in_slice(true);
    const Slice slice = own_.interpreter.handle_signals(process, own_.host);
    inspected_.set_in_slice(false);
    if (own_.observer != nullptr) own_.observer->end_elevation();
    own_.charge += slice.used;
    own_.activity.reductions.add(static_cast<std::size_t>(slice.used));
    tracer_.note_elevation(process, slice.end);
    if (slice.end == Slice::End::yielded) return true;
    place(process, slice.end);
    return false;
}

void TaskRunner::send_to_dirty_thread(Process& process) {
    own_.dirty_jobs.send(process, memory_.held_on_leaving(process),
                         own_.runtime.dirty_queue(DirtyThreadKind::cpu));
}

void TaskRunner::take_back_dirty_jobs() {
    for (const DirtyTicket& ticket : own_.dirty_jobs.take_finished()) {
        own_.host.memory_budget().settle(ticket.pid());
        tracer_.note_dirty_job(ticket);
        if (ticket.call != nullptr) {
            if (Signal* outcome = std::exchange(ticket.call->prepared_signal, nullptr))
                deliver_signal(own_, ticket.call->caller, outcome);
            continue;
        }
        if (ticket.slice.end == Slice::End::yielded &&
            ticket.process->dirty_job != DirtyJobKind::mid_instruction)
            ticket.process->set_state(ProcessState::runnable);
        place(*ticket.process, ticket.slice.end);
    }
    memory_.check(own_);
}

void TaskRunner::run(Port& port) {
    JOIST_ASSERT(port.priority == Priority::port && port.inbox.has_signals() && !port.is_finished);
    if (own_.observer != nullptr) [[unlikely]]
        own_.observer->begin_port_task(port.id);
    count_run(port);
    if (own_.profile != nullptr) [[unlikely]]
        own_.interpreter.note_work_done(StackEntry::Kind::scheduler);
    if (own_.trace.is_on()) tracer_.note_queues(1);
    const Instant start = own_.trace.is_on() ? own_.reactor->now() : Instant();
    const bool had_bytes = port.has_unwritten_bytes;
    const auto run_on = [&](const Inbox::Batch& batch) {
        const std::size_t bytes = port.run(batch.first, port_host_);
        Signal::destroy_chain(batch.first, own_.host.blocks());
        return bytes;
    };
    const std::size_t used =
        Port::task_reductions + run_on(port.inbox.take_all()) / Port::bytes_per_reduction;
    if (port.is_finished) run_on(port.inbox.close());
    JOIST_ASSERT(port.is_finished == port.inbox.is_closed());
    if (own_.profile != nullptr) [[unlikely]]
        own_.interpreter.note_work_done(StackEntry::Kind::port_task);
    if (port.has_unwritten_bytes != had_bytes) {
        std::atomic<std::size_t>& count = own_.runtime.ports_with_unwritten_bytes;
        JOIST_ASSERT(!had_bytes || count != 0);
        had_bytes ? --count : ++count;
    }
    own_.charge += static_cast<Reductions>(used);
    own_.activity.reductions.add(used);
    if (own_.trace.is_on()) tracer_.note_port_task(port.id, start, static_cast<Reductions>(used));
    if (port.is_finished) return own_.runtime.ports().remove(port);
    if (!port.inbox.begin_waiting()) own_.ready.ports.push(port);
}

}  // namespace joist
