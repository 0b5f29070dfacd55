// What a scheduler tells the trace, the statistics and the system monitor. While none of them is
// on, it reads no clock for them.
#include "sched/scheduler.hpp"
#include "vm/proc/stack_trace.hpp"

namespace joist {
namespace {

using Kind = TraceEvent::Kind;

std::size_t whole_milliseconds(Duration time) {
    return static_cast<std::size_t>(std::chrono::floor<std::chrono::milliseconds>(time).count());
}

Term pair(Arena& arena, Term name, std::size_t figure) {
    return arena.tuple({name, Term::from_size(figure)});
}

Term place_term(Arena& arena, const FunctionName* function) {
    if (function == nullptr) return "undefined"_atom;
    return arena.tuple({function->module, function->name, Term::from_size(function->arity)});
}

}  // namespace

void Scheduler::refresh_watching() {
    monitor_version_ = shared().system_monitor.version();
    monitor_ = shared().system_monitor.get();
    const bool is_timed = trace_.is_on() || monitor_.monitor != Pid::nobody();
    is_watched_ = is_timed || runtime_.options().busiest_kept != 0;
    collections().keeps_details = is_timed;
}

void Scheduler::add_to_trace(TraceEvent event) {
    if (event.start == Instant()) event.start = now();
    trace_.add(event);
}

// The monitor is not told of itself, or it would never catch up.
void Scheduler::tell_monitor(Pid pid, Term kind, Term details) {
    if (pid == monitor_.monitor) return;
    LooseArena arena;
    deliver(
        monitor_.monitor,
        make_signal(SignalKind::message, arena.tuple({"monitor"_atom, pid.term(), kind, details})));
}

Slice Scheduler::run_watched(Process& process) {
    const bool is_timed = collections().keeps_details;
    if (trace_.is_on() && std::exchange(traced_length_, run_queue_.length()) != traced_length_) {
        add_to_trace({.kind = Kind::queue_length, .count = traced_length_});
    }
    const FunctionName* entered = is_timed ? current_function(process) : nullptr;
    const Instant start = is_timed ? now() : Instant();
    const Slice slice = interpreter_.run_slice(process, *this);
    if (slice.end == Slice::End::exited) remember_ended(process);
    if (!is_timed) return slice;

    const Duration took = time_since(start, slice.used);
    trace({Kind::slice, start, took, process.pid.term(),
           entered != nullptr ? entered : process.initial_call, 0,
           static_cast<std::size_t>(slice.used)});
    report_own_collections(process.pid);
    if (monitor_.long_schedule_ms != 0 && whole_milliseconds(took) >= monitor_.long_schedule_ms) {
        LooseArena arena;
        const FunctionName* left =
            slice.end != Slice::End::exited ? current_function(process) : nullptr;
        tell_monitor(process.pid, "long_schedule"_atom,
                     arena.list({pair(arena, "timeout"_atom, whole_milliseconds(took)),
                                 arena.tuple({"in"_atom, place_term(arena, entered)}),
                                 arena.tuple({"out"_atom, place_term(arena, left)})}));
    }
    if (monitor_.long_mailbox != 0 && slice.end != Slice::End::exited) report_mailbox(process);
    return slice;
}

void Scheduler::report_mailbox(Process& process) {
    const ProcessExtension* extension = process.extension_if_any();
    const bool was_long = extension != nullptr && extension->accounting.has_long_mailbox;
    const bool is_long =
        process.mailbox.size() >= (was_long ? monitor_.short_mailbox + 1 : monitor_.long_mailbox);
    if (is_long == was_long) return;
    process.accounting().has_long_mailbox = is_long;
    tell_monitor(process.pid, "long_message_queue"_atom, make_boolean(is_long));
}

// Those of the slice that has just ended.
void Scheduler::report_own_collections(Pid pid) {
    for (const Collection& done : collections().details) {
        trace({.kind = Kind::collection,
               .start = done.start,
               .took = done.took,
               .task = pid.term(),
               .count = done.heap_words});
    }
    report_collections(pid, collections().details);
    collections().details.clear();
}

// After a collection all that is alive is in the old generation.
void Scheduler::report_collections(Pid pid, std::span<const Collection> details) {
    for (const Collection& collection : details) {
        const std::size_t milliseconds = whole_milliseconds(collection.took);
        const bool is_long = monitor_.long_gc_ms != 0 && milliseconds >= monitor_.long_gc_ms;
        const bool is_large =
            monitor_.large_heap_words != 0 &&
            collection.heap_words + collection.stack_words >= monitor_.large_heap_words;
        if (!is_long && !is_large) continue;
        LooseArena arena;
        const Term sizes =
            arena.list({pair(arena, "old_heap_block_size"_atom, collection.heap_words),
                        pair(arena, "heap_block_size"_atom, 0), pair(arena, "mbuf_size"_atom, 0),
                        pair(arena, "stack_size"_atom, collection.stack_words),
                        pair(arena, "old_heap_size"_atom, collection.heap_words),
                        pair(arena, "heap_size"_atom, 0)});
        if (is_long)
            tell_monitor(pid, "long_gc"_atom,
                         arena.cons(pair(arena, "timeout"_atom, milliseconds), sizes));
        if (is_large) tell_monitor(pid, "large_heap"_atom, sizes);
    }
}

// The job counts for the scheduler that sent it.
void Scheduler::report_dirty_job(const DirtyTicket& ticket) {
    const bool is_call = ticket.call != nullptr;
    const Pid pid = is_call ? ticket.call->caller : ticket.process->pid;
    const FunctionName* function =
        is_call ? ticket.call->calling_function : current_function(*ticket.process);
    activity_.reductions.add(static_cast<std::size_t>(ticket.slice.used));
    collections().count.add(ticket.collections.size());
    collections().freed_words.add(ticket.freed_words);
    trace({ticket.kind == DirtyKind::cpu ? Kind::dirty_cpu : Kind::dirty_io, ticket.start,
           ticket.took, pid.term(), function, ticket.thread, ticket.collections.size()});
    report_collections(pid, ticket.collections);
}

void Scheduler::remember_ended(const Process& process) {
    const std::size_t most = runtime_.options().busiest_kept;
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
