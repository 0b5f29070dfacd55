#include "sched/watching/monitor_reporter.hpp"

#include "vm/proc/stack_trace.hpp"

namespace joist {
namespace {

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

void MonitorReporter::refresh() {
    version_ = host_.shared().system_monitor.version();
    settings_ = host_.shared().system_monitor.get();
}

// The monitor is not told of itself, or it would never catch up.
void MonitorReporter::tell(Pid pid, Term kind, Term details) {
    if (pid == settings_.monitor) return;
    LooseArena arena;
    const Term message = arena.tuple({"monitor"_atom, pid.term(), kind, details});
    host_.deliver(settings_.monitor, host_.make_signal(SignalKind::message, message));
}

void MonitorReporter::report_slice(Process& process, Slice::End end, Duration took,
                                   const FunctionName* entered) {
    const bool is_alive = end != Slice::End::exited;
    if (settings_.long_schedule_ms != 0 && whole_milliseconds(took) >= settings_.long_schedule_ms) {
        LooseArena arena;
        const FunctionName* left = is_alive ? current_function(process) : nullptr;
        tell(process.pid, "long_schedule"_atom,
             arena.list({pair(arena, "timeout"_atom, whole_milliseconds(took)),
                         arena.tuple({"in"_atom, place_term(arena, entered)}),
                         arena.tuple({"out"_atom, place_term(arena, left)})}));
    }
    if (settings_.long_mailbox != 0 && is_alive) report_mailbox(process);
}

void MonitorReporter::report_mailbox(Process& process) {
    const ProcessExtension* extension = process.extension_if_any();
    const bool was_long = extension != nullptr && extension->accounting.has_long_mailbox;
    const bool is_long =
        process.mailbox.size() >= (was_long ? settings_.short_mailbox + 1 : settings_.long_mailbox);
    if (is_long == was_long) return;
    process.accounting().has_long_mailbox = is_long;
    tell(process.pid, "long_message_queue"_atom, make_boolean(is_long));
}

// After a collection all that is alive is in the old generation.
void MonitorReporter::report_collections(Pid pid, std::span<const Collection> collections) {
    for (const Collection& collection : collections) {
        const std::size_t milliseconds = whole_milliseconds(collection.took);
        const bool is_long = settings_.long_gc_ms != 0 && milliseconds >= settings_.long_gc_ms;
        const bool is_large =
            settings_.large_heap_words != 0 &&
            collection.heap_words + collection.stack_words >= settings_.large_heap_words;
        if (!is_long && !is_large) continue;
        LooseArena arena;
        const Term sizes =
            arena.list({pair(arena, "old_heap_block_size"_atom, collection.heap_words),
                        pair(arena, "heap_block_size"_atom, 0), pair(arena, "mbuf_size"_atom, 0),
                        pair(arena, "stack_size"_atom, collection.stack_words),
                        pair(arena, "old_heap_size"_atom, collection.heap_words),
                        pair(arena, "heap_size"_atom, 0)});
        if (is_long)
            tell(pid, "long_gc"_atom, arena.cons(pair(arena, "timeout"_atom, milliseconds), sizes));
        if (is_large) tell(pid, "large_heap"_atom, sizes);
    }
}

void MonitorReporter::report_busy_port(Pid sender, Term port) {
    if (settings_.busy_port) tell(sender, "busy_port"_atom, port);
}

}  // namespace joist
