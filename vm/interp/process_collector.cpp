#include "vm/interp/process_collector.hpp"

#include <fmt/core.h>

#include "vm/interp/machine.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/print.hpp"

namespace joist {
namespace {

void trace_slots(auto& tracer, Term* slots, std::uint64_t live) {
    for (; live != 0; live &= live - 1) tracer.root(slots[std::countr_zero(live)]);
}

void trace_slots(auto& tracer, Term* slots, std::span<const std::uint64_t> live) {
    for (std::size_t word = 0; word < live.size(); ++word)
        trace_slots(tracer, slots + 64 * word, live[word]);
}

void trace_stack(auto& tracer, Term* fp) {
    for (FrameWalk walk(fp); walk.pop();) {
        const std::size_t slots = walk.frame().slots();
        if (slots <= Frame::mask_slots) [[likely]] {
            trace_slots(tracer, walk.fp(), walk.frame().live);
            continue;
        }
        trace_slots(tracer, walk.fp(), std::span(walk.site().live_y(), (slots + 63) / 64));
    }
}

}  // namespace

void ProcessCollector::each_root(auto& tracer, Generations generations) {
    Machine& machine = machine_;
    if (site_ != nullptr) [[unlikely]] {
        trace_slots(tracer, machine.x(), site_->live_x());
        trace_slots(tracer, machine.fp(), std::span(site_->live_y(), site_->live[-1]));
    }
    for (Term& root : std::span(machine.x(), live_x_)) tracer.root(root);
    trace_stack(tracer, machine.fp());
    tracer.root(machine.process().dictionary);
    if (generations == Generations::all) {
        machine.process().mailbox.trace(tracer);
    } else {
        for (Term* root : passed_messages_) tracer.root(*root);
    }
}

void ProcessCollector::trace_roots(Evacuator& evacuator, Generations generations) {
    each_root(evacuator, generations);
}

void ProcessCollector::trace_roots(Compactor& compactor) { each_root(compactor, Generations::all); }

void ProcessCollector::request_safe_point() { machine_.request_safe_point(); }

void ProcessCollector::request_memory(std::size_t bytes) { machine_.memory().request(bytes); }

bool ProcessCollector::has_room_to_copy(std::size_t bytes) {
    return machine_.memory().reserve(bytes, MemoryBudget::Purpose::collection);
}

void ProcessCollector::collect(Generations generations, std::size_t live_x) {
    collect_from(nullptr, generations, live_x);
}

void ProcessCollector::collect_before(const CodeSite& site) {
    collect_from(&site, Generations::all, 0);
}

void ProcessCollector::collect_from(const CodeSite* site, Generations generations,
                                    std::size_t live_x) {
    Machine& machine = machine_;
    Process& process = machine.process();
    Worker& worker = machine.worker();
    ActiveHeap& heap = machine.active_heap();
    JOIST_ASSERT(may_collect(process) && !effort::is_restartable());
    JOIST_ASSERT(live_x <= isa::x_registers);
    CollectionLog& log = worker.collections();
    const Instant start = log.keeps_details ? worker.now() : Instant();
    const ProcessState state = process.state();
    if (state == ProcessState::running) process.set_state(ProcessState::garbing);
    site_ = site;
    live_x_ = live_x;
    passed_messages_.clear();
    process.mailbox.include_passed(heap, passed_messages_);
    const std::size_t before = process.heap.old_words() + heap.young_words();
    const std::size_t copied =
        heap.collect(generations, machine.stack_words(), process.mailbox.trace_steps());
    if (machine.memory().has_claim()) [[unlikely]]
        worker.memory_budget().release(process.pid);
    process.set_state(state);
    const std::size_t after = process.heap.old_words();
    log.count.add();
    log.freed_words.add(before - std::min(before, after));
    if (log.keeps_details) [[unlikely]]
        log.details.push_back({start, worker.now() - start, after, machine.stack_words()});
    if (generations == Generations::all) process.wants_full_collection = false;
    // Copying a word takes about as long as a quarter of a native's step.
    if (!machine.options().collect_always) machine.charge(copied / 4);
}

// Every other collection is a major one. After one that was large, some safe points are left out in
// proportion, or tests of large terms and deep stacks would take quadratic time.
void ProcessCollector::collect_for_testing(std::size_t live_x) {
    constexpr std::size_t free_words = 512;
    const Process& process = machine_.process();
    const std::size_t words =
        machine_.stack_words() + process.heap.old_words() + process.mailbox.size();
    if (words > free_words && skipped_safe_points_ < words / 8) {
        ++skipped_safe_points_;
        return;
    }
    skipped_safe_points_ = 0;
    if (machine_.active_heap().has_young() || process.heap.old != nullptr)
        collect(++test_collections_ % 2 == 0 ? Generations::all : Generations::young, live_x);
}

// A process is collected nearly each time that it waits, which is too often to report it.
bool ProcessCollector::is_past_max_heap_size(Report report) {
    Process& process = machine_.process();
    const ProcessSettings::HeapLimit& limit = process.settings().max_heap;
    if (limit.size == Term::small(0)) return false;
    std::size_t words = process.heap.old_words() + machine_.stack_words();
    if (limit.include_shared_binaries == "true"_atom) {
        for (const SharedHandle* handle : machine_.active_heap().handle_chains()) {
            for (; handle != nullptr; handle = handle->next)
                words += handle->bytes->capacity / sizeof(Term);
        }
    }
    const bool is_past = words > limit.size.size_value();
    const bool was_past = std::exchange(process.accounting().is_past_heap_limit, is_past);
    if (!is_past) return false;
    if (limit.error_logger == "true"_atom && (report == Report::each_time || !was_past)) {
        const std::string text =
            fmt::format("joist: process {} holds {} words, past its max_heap_size of {}\n",
                        to_string(process.pid.term()), words, limit.size.size_value());
        LooseArena arena;
        PortService& ports = machine_.host().ports();
        ports.port_command(ports.console(Stream::error), bits::from_bytes(arena, text));
    }
    return limit.kill == "true"_atom;
}

}  // namespace joist
