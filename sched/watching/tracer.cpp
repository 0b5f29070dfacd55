#include "sched/watching/tracer.hpp"

#include <algorithm>

#include "vm/proc/stack_trace.hpp"

namespace joist {

Tracer::Tracer(SchedulerState& own, MonitorReporter& monitor) : own_(own), monitor_(monitor) {
    refresh();
}

void Tracer::refresh() {
    monitor_.refresh();
    const bool is_timed = own_.trace.is_on() || monitor_.is_on();
    watches_slices_ = is_timed || own_.runtime.options().busiest_kept != 0;
    own_.host.collections().keeps_details = is_timed;
}

Duration Tracer::time_since(Instant start, Reductions used) const {
    return own_.observer != nullptr ? own_.observer->time_for(used) : own_.reactor->now() - start;
}

Slice Tracer::run_slice(Process& process) {
    const bool is_timed = own_.host.collections().keeps_details;
    if (own_.trace.is_on()) note_queues();
    const FunctionName* entered = is_timed ? current_function(process) : nullptr;
    const Instant start = is_timed ? own_.reactor->now() : Instant();
    const Slice slice = own_.interpreter.run_slice(process, own_.host);
    if (slice.end == Slice::End::exited) remember_ended(process);
    if (!is_timed) return slice;

    const Duration took = time_since(start, slice.used);
    own_.add_to_trace({TraceEvent::Kind::slice, start, took, process.pid.term(),
                       entered != nullptr ? entered : process.initial_call, 0,
                       static_cast<std::size_t>(slice.used)});
    report_collections(process.pid);
    monitor_.report_slice(process, slice.end, took, entered);
    return slice;
}

void Tracer::note_queues(std::size_t starting_ports) {
    using Kind = TraceEvent::Kind;
    const auto add_if_changed = [this](std::size_t& traced, const TraceEvent& event) {
        if (std::exchange(traced, event.count) != event.count) own_.add_to_trace(event);
    };
    add_if_changed(traced_queue_length_,
                   {.kind = Kind::queue_length, .count = own_.run_queue.length()});
    for (std::size_t index = 0; index < priority_count; ++index) {
        const auto priority = static_cast<Priority>(index);
        const std::size_t unqueued =
            priority == Priority::port ? own_.ready.ports.size() + starting_ports : 0;
        add_if_changed(traced_lengths_[index], {.kind = Kind::priority_length,
                                                .count = own_.run_queue.length(priority) + unqueued,
                                                .priority = priority});
    }
    for (std::size_t level = 0; level < wheel_levels; ++level) {
        add_if_changed(
            traced_timers_[level],
            {.kind = Kind::wheel_level, .other = level, .count = own_.timers.size_of_level(level)});
    }
}

void Tracer::note_elevation(const Process& process, Slice::End end) {
    if (end == Slice::End::exited) remember_ended(process);
    report_collections(process.pid);
}

void Tracer::note_port_task(Term port, Instant start, Reductions used) {
    own_.add_to_trace({.kind = TraceEvent::Kind::port_task,
                       .start = start,
                       .took = time_since(start, used),
                       .task = port,
                       .count = static_cast<std::size_t>(used)});
}

void Tracer::note_dirty_job(const DirtyTicket& ticket) {
    const FunctionName* function =
        ticket.call != nullptr ? ticket.call->calling_function : current_function(*ticket.process);
    own_.activity.reductions.add(static_cast<std::size_t>(ticket.slice.used));
    own_.host.collections().count.add(ticket.collections.size());
    own_.host.collections().freed_words.add(ticket.freed_words);
    const TraceEvent::Kind kind = ticket.kind == DirtyThreadKind::cpu ? TraceEvent::Kind::dirty_cpu
                                                                      : TraceEvent::Kind::dirty_io;
    own_.add_to_trace({kind, ticket.start, ticket.took, ticket.pid().term(), function,
                       ticket.thread, ticket.collections.size()});
    monitor_.report_collections(ticket.pid(), ticket.collections);
}

// Reports the collections of the slice that has just ended.
void Tracer::report_collections(Pid pid) {
    std::vector<Collection>& collections = own_.host.collections().details;
    for (const Collection& done : collections) {
        own_.add_to_trace({.kind = TraceEvent::Kind::collection,
                           .start = done.start,
                           .took = done.took,
                           .task = pid.term(),
                           .count = done.heap_words});
    }
    monitor_.report_collections(pid, collections);
    collections.clear();
}

void Tracer::remember_ended(const Process& process) {
    const std::size_t most = own_.runtime.options().busiest_kept;
    const auto reductions = static_cast<std::size_t>(process.reductions);
    if (most == 0 ||
        (busiest_ended_.size() == most && reductions <= busiest_ended_.back().reductions))
        return;
    busiest_ended_.insert(std::ranges::upper_bound(busiest_ended_, reductions, std::greater(),
                                                   &ProcessRow::reductions),
                          {.pid = process.pid,
                           .is_known = true,
                           .priority = process.priority,
                           .reductions = reductions,
                           .function = process.initial_call});
    if (busiest_ended_.size() > most) busiest_ended_.pop_back();
}

}  // namespace joist
