#include "vm/interp/safe_points.hpp"

#include "vm/interp/dirty_jobs.hpp"
#include "vm/interp/exceptions.hpp"
#include "vm/interp/exits.hpp"
#include "vm/signals/suspension.hpp"

namespace joist {
namespace {

class CollectionJob final : public DirtyJob {
public:
    CollectionJob(Generations generations, const Word* place, std::size_t live_x)
        : generations_(generations), place_(place), live_x_(live_x) {}

    void run(Machine& machine) override {
        // A process that is not about to wait has filled its nursery, which may therefore grow.
        if (!machine.process().is_waiting) machine.active_heap().want_collection();
        machine.collector().collect(generations_, live_x_);
    }
    Outcome conclude(Machine& machine) override {
        park(machine, machine.process().resume_at, live_x_);
        return Outcome::parked;
    }
    SampledWork work() const override {
        return {.resume = place_, .kind = StackEntry::Kind::collection};
    }

private:
    Generations generations_;
    const Word* place_;  // where the process goes on
    std::size_t live_x_;
};

[[gnu::noinline, gnu::cold]] const Word* collect_on_dirty_thread(Machine& machine,
                                                                 Generations generations,
                                                                 const Word* resume,
                                                                 std::size_t live_x) {
    machine.process().resume_at = resume;
    return freeze_for(
        machine, std::make_unique<CollectionJob>(generations, resume, live_x),
        generations == Generations::all ? DirtyJobKind::collect_all : DirtyJobKind::collect_young);
}

bool is_for_dirty_thread(Machine& machine, Generations generations) {
    // Two mebibytes, which take about a millisecond to copy.
    constexpr std::size_t large_words = std::size_t{1} << 18;
    return machine.active_heap().words_to_collect(generations) + machine.stack_words() >=
               large_words &&
           machine.has_other_work();
}

// Collecting at every wait is most of what a message costs. A process that has shown itself to be
// busy is spared that while memory is no concern.
bool may_stay_ready(Machine& machine) {
    constexpr Reductions busy = 2000;
    return machine.host().has_few_processes && machine.process().reductions > busy &&
           machine.active_heap().is_light();
}

// To shed a nursery is to collect it and give its memory back. A deep stack makes that dear, so
// such a process keeps a nursery in proportion to its stack.
bool should_shed_nursery(Machine& machine) {
    const Process& process = machine.process();
    const std::size_t depth = machine.stack_words();
    return machine.active_heap().has_young() && may_collect(process) &&
           (depth <= Stack::shallow_words || process.heap.nursery_words() > 8 * depth);
}

void shed_nursery(Machine& machine, std::size_t live_x) {
    const std::size_t depth = machine.stack_words();
    machine.collector().collect(Generations::young, live_x);
    if (depth > Stack::shallow_words)
        machine.process().heap.nursery_log = static_cast<std::uint8_t>(std::bit_width(4 * depth));
}

}  // namespace

std::size_t prepare_safe_point(Machine& machine, const CodeSite& site) {
    machine.push_frame(site);
    std::size_t count = 0;
    for (std::size_t word = 0; word < site.x_words; ++word) {
        for (std::uint64_t bits = site.live[word]; bits != 0; bits &= bits - 1) {
            const std::size_t live = word * 64 + std::countr_zero(bits);
            while (count < live) machine.x()[count++] = Term::nil();
            ++count;
        }
    }
    return count;
}

const Word* safe_point(Machine& machine, const Word* resume, std::size_t live_x) {
    JOIST_ASSERT(!effort::is_restartable() && !effort::is_committed());
    const Process& process = machine.process();
    if (const std::optional<Generations> due = collection_due(process, machine.active_heap())) {
        if (is_for_dirty_thread(machine, *due)) [[unlikely]]
            return suspend(machine, Slice::End::yielded, resume, live_x);
        machine.sampler().begin_work(nullptr);
        machine.collector().collect(*due, live_x);
        machine.sampler().end_work(StackEntry::Kind::collection, nullptr, resume);
        if (machine.collector().is_past_max_heap_size()) [[unlikely]]
            return exit_killed(machine);
    } else if (machine.options().collect_always && may_collect(process)) {
        machine.collector().collect_for_testing(live_x);
    }
    machine.budget().unbank(machine.registers());
    if (machine.registers().reductions_left() <= 0 || process.is_suspended())
        return suspend(machine, Slice::End::yielded, resume, live_x);
    if (machine.sampler().is_on()) [[unlikely]]
        machine.sampler().withhold();
    if (machine.options().collect_always) machine.request_safe_point();
    return resume;
}

const Word* enter_function(Machine& machine, const Word* entry) {
    const Registers& registers = machine.registers();
    if (registers.fp > registers.stack_limit && !machine.reserve_stack(0))
        return throw_at(machine, nullptr, {"error"_atom, "system_limit"_atom});
    return registers.fcalls > 0 ? entry
                                : out_of_reductions(machine, entry, entry[-1].function->arity);
}

const Word* suspend(Machine& machine, Slice::End end, const Word* resume, std::size_t live_x) {
    JOIST_ASSERT(end == Slice::End::yielded || end == Slice::End::waiting);
    Process& process = machine.process();
    process.is_waiting = end == Slice::End::waiting;
    if (process.is_waiting) process.has_wake_event = false;
    std::optional<Generations> due = collection_due(process, machine.active_heap());
    const bool stays_ready = !due && may_stay_ready(machine);
    const bool sheds = !due && !stays_ready &&
                       (process.is_waiting || machine.host().has_long_run_queue()) &&
                       should_shed_nursery(machine);
    if (sheds) due = Generations::young;
    if (due) {
        if (is_for_dirty_thread(machine, *due)) [[unlikely]]
            return collect_on_dirty_thread(machine, *due, resume, live_x);
        machine.sampler().begin_work(nullptr);
        sheds ? shed_nursery(machine, live_x) : machine.collector().collect(*due, live_x);
        machine.sampler().end_work(StackEntry::Kind::collection, nullptr, resume);
        if (process.settings().max_heap.size != Term::small(0) &&
            machine.collector().is_past_max_heap_size(ProcessCollector::Report::once)) [[unlikely]]
            return exit_killed(machine);
    }
    const bool is_suspended = process.is_suspended();
    if (is_suspended) [[unlikely]]
        tell_suspenders(machine, SuspendeeState::stopped);
    park(machine, resume, live_x, stays_ready);
    process.set_state(is_suspended         ? ProcessState::suspended
                      : process.is_waiting ? ProcessState::waiting
                                           : ProcessState::runnable);
    return machine.end_slice(is_suspended ? Slice::End::waiting : end);
}

void park(Machine& machine, const Word* resume, std::size_t live_x, bool stays_ready) {
    JOIST_ASSERT(!effort::is_restartable() && !effort::is_committed());
    JOIST_ASSERT(resume != nullptr && live_x <= isa::x_registers && machine.stack_words() != 0);
    machine.active_heap().detach();
    Process& process = machine.process();
    BlockCache& blocks = machine.worker().blocks();
    const std::size_t depth = machine.stack_words();
    process.stack.reserve(blocks, depth, depth + live_x);
    copy_words(machine.x(), live_x, process.stack.base() + depth);
    process.stack.park(blocks, depth + live_x, stays_ready);
    process.saved_x = static_cast<std::uint16_t>(live_x);
    process.resume_at = resume;
}

void collect_parked(Machine& machine, Process& process, Host& host) {
    if (!may_collect(process) || is_frozen(process)) return;
    // Messages that a receive has passed over would be copied to the heap, and take more memory.
    for (const Signal* at = process.mailbox.oldest(); at != nullptr; at = at->following()) {
        if (at->place == Signal::Place::passed) return;
    }
    machine.attach_on_scheduler(process, host);
    {
        const effort::Commit cannot_be_killed_here;
        machine.collector().collect(Generations::all, process.saved_x);
    }
    machine.active_heap().discard_unused_pages();
    park(machine, process.resume_at, process.saved_x);
    // A DirtyCall claims memory in its caller's name, and that is settled when it returns.
    if (machine.memory().take_claim() && !process.is_in_dirty_call)
        host.memory_budget().settle(process.pid);
}

}  // namespace joist
