// When the running process is collected, and what its roots are.
#include "vm/interp/machine.hpp"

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

void Machine::each_root(auto& tracer, Generations generations) {
    if (collecting_in_ != nullptr) [[unlikely]] {
        const CodeSite& site = *collecting_in_;
        trace_slots(tracer, x(), site.live_x());
        trace_slots(tracer, fp_, std::span(site.live_y(), site.live[-1]));
    }
    for (Term& root : std::span(x_).first(root_x_)) tracer.root(root);
    trace_stack(tracer, fp_);
    tracer.root(process_->dictionary);
    if (generations == Generations::all) {
        process_->mailbox.trace(tracer);
    } else {
        for (Term* root : passed_messages_) tracer.root(*root);
    }
}

void Machine::trace_roots(Evacuator& evacuator, Generations generations) {
    each_root(evacuator, generations);
}

void Machine::trace_roots(Compactor& compactor) { each_root(compactor, Generations::all); }

void Machine::collect(Generations generations, std::size_t live_x) {
    CollectionLog& log = worker_->collections();
    const Instant start = log.keeps_details ? worker_->now() : Instant();
    const ProcessState state = process_->state();
    if (state == ProcessState::running) process_->set_state(ProcessState::garbing);
    root_x_ = live_x;
    passed_messages_.clear();
    process_->mailbox.include_passed(active_heap_, passed_messages_);
    const std::size_t before = process_->heap.old_words() + active_heap_.young_words();
    const std::size_t copied =
        active_heap_.collect(generations, stack_depth(), process_->mailbox.trace_steps());
    if (has_claimed_memory_) [[unlikely]]
        worker_->memory_budget().release(process_->pid);
    process_->set_state(state);
    const std::size_t after = process_->heap.old_words();
    log.count.add();
    log.freed_words.add(before - std::min(before, after));
    if (log.keeps_details) [[unlikely]]
        log.details.push_back({start, worker_->now() - start, after, stack_depth()});
    if (generations == Generations::all) process_->wants_full_collection = false;
    // Copying a word takes about as long as a quarter of a native's step.
    if (!options_.collect_always) charge(copied / 4);
}

void Machine::request_full_collection() {
    process_->wants_full_collection = true;
    request_safe_point();
}

bool Machine::may_collect() const {
    const ProcessExtension* extension = process_->extension_if_any();
    return extension == nullptr || extension->pending.unfinished == nullptr;
}

std::optional<Generations> Machine::collection_due() const {
    if (!(process_->wants_full_collection || active_heap_.wants_collection()) || !may_collect())
        return std::nullopt;
    return process_->wants_full_collection ? Generations::all : Generations::young;
}

bool Machine::is_for_dirty_thread(Generations generations) const {
    // Two mebibytes, which take about a millisecond to copy.
    constexpr std::size_t large_words = std::size_t{1} << 18;
    return active_heap_.words_to_collect(generations) + stack_depth() >= large_words &&
           host_->has_other_work();
}

// Collecting at every wait is most of what a message costs. A process that has shown itself to be
// busy is spared that while memory is no concern.
bool Machine::may_stay_ready() const {
    constexpr Reductions busy = 2000;
    return host_->has_few_processes && process_->reductions > busy && active_heap_.is_light();
}

// A deep stack makes shedding dear, so such a process keeps a nursery in proportion to its stack.
bool Machine::should_shed_nursery() const {
    const std::size_t depth = stack_depth();
    return active_heap_.has_young() && may_collect() &&
           (depth <= Stack::shallow_words || process_->heap.nursery_words() > 8 * depth);
}

void Machine::shed_nursery(std::size_t live_x) {
    const std::size_t depth = stack_depth();
    collect(Generations::young, live_x);
    if (depth > Stack::shallow_words)
        process_->heap.nursery_log = static_cast<std::uint8_t>(std::bit_width(4 * depth));
}

// Every other collection is a major one. After one that was large, some safe points are left out in
// proportion, or tests of large terms and deep stacks would take quadratic time.
void Machine::collect_for_testing(std::size_t live_x) {
    constexpr std::size_t free_words = 512;
    const std::size_t words = stack_depth() + process_->heap.old_words() + process_->mailbox.size();
    if (words > free_words && safe_points_to_skip_ < words / 8) {
        ++safe_points_to_skip_;
        return;
    }
    safe_points_to_skip_ = 0;
    const bool has_heap = active_heap_.has_young() || process_->heap.old != nullptr;
    if (has_heap)
        collect(++test_collections_ % 2 == 0 ? Generations::all : Generations::young, live_x);
}

}  // namespace joist
