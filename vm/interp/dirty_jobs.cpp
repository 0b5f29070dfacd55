#include "vm/interp/dirty_jobs.hpp"

#include "vm/interp/exits.hpp"

namespace joist {
namespace {

// Takes the place of a job that has run out of memory, since only a scheduler can end a process.
class KillJob final : public DirtyJob {
public:
    explicit KillJob(const effort::Abandoned& why) : why_(why) {}

    void run(Machine& /*machine*/) override {}
    const Word* resume(Machine& machine) override { return kill_for_memory(machine, why_); }

private:
    effort::Abandoned why_;
};

void assign_job(Process& process, std::unique_ptr<DirtyJob> job, DirtyJobKind kind) {
    process.pending().job = std::move(job);
    process.dirty_job = kind;
    if (process.state() != ProcessState::exiting)
        process.set_state(is_collection(kind) ? ProcessState::garbing : ProcessState::dirty);
}

void freeze(Machine& machine) {
    JOIST_ASSERT(!effort::is_restartable() && !effort::is_committed());
    Process& process = machine.process();
    machine.worker().copier().forget();
    process.pending().job->x = machine.registers().x;
    machine.active_heap().detach();
    process.stack.freeze(machine.stack_words());
    process.saved_x = 0;
    machine.signals().reset();
}

// Gives false if the job was abandoned for that reason. Any other reason is passed on.
bool run_unless(effort::Abandoned::Reason reason, Machine& machine, auto run) {
    return effort::attempt(
        [&] {
            run();
            return true;
        },
        [&](const effort::Abandoned& why) {
            machine.worker().copier().forget();
            if (why.reason != reason) throw why;
            return false;
        });
}

// For --abandon-always: see AbandonSchedule. Gives true if the job has got done all the same.
bool run_abandoning(Machine& machine, DirtyJob& job) {
    const effort::EveryChance every_chance;
    for (std::size_t chance = 2; chance <= AbandonSchedule::latest_chance; chance += chance / 2) {
        machine.abandon_schedule().take_chance(chance);
        if (run_unless(effort::Abandoned::Reason::too_long, machine, [&] { job.run(machine); }))
            return true;
    }
    return false;
}

// Gives false if the job lacks memory, and must be tried again once the guard has made room.
bool run_with_room(Machine& machine, DirtyJob& job) {
    using Patience = MemoryRequests::Patience;
    const Pid pid = machine.process().pid;
    const MemoryBudget::Wait wait = machine.worker().memory_budget().poll_wait(pid);
    if (wait == MemoryBudget::Wait::pending) return false;
    MemoryRequests& memory = machine.memory();
    const auto is_done = [&] {
        memory.begin_attempt(wait == MemoryBudget::Wait::none ? Patience::restarts
                                                              : Patience::none);
        const bool has_run = run_unless(effort::Abandoned::Reason::no_memory_yet, machine, [&] {
            if (!machine.options().abandon_always || !run_abandoning(machine, job))
                job.run(machine);
        });
        memory.end_attempt();
        return has_run;
    };
    if (is_done()) return true;
    if (may_collect(machine.process()) && job.collect(machine)) {
        if (is_done()) return true;
        // What that attempt left on the heap would be counted beside what it wants.
        job.collect(machine);
    }
    machine.worker().memory_budget().begin_wait(pid, memory.asked_bytes());
    return false;
}

}  // namespace

const Word* freeze_for(Machine& machine, std::unique_ptr<DirtyJob> job, DirtyJobKind kind) {
    JOIST_ASSERT(machine.has_host() && !is_frozen(machine.process()));
    JOIST_ASSERT(kind != DirtyJobKind::none && kind != DirtyJobKind::load_module);
    JOIST_ASSERT(!machine.signals().is_handling() && !machine.signals().is_told_to_exit());
    assign_job(machine.process(), std::move(job), kind);
    freeze(machine);
    return machine.end_slice(Slice::End::dirty);
}

Slice run_dirty_job(Machine& machine, Process& process, Worker& worker) {
    using Outcome = DirtyJob::Outcome;
    JOIST_ASSERT(!machine.has_host() && is_frozen(process));
    std::unique_ptr<DirtyJob>& job = process.pending().job;
    // A native that was abandoned yields as it would have on its scheduler.
    machine.budget().grant(process.dirty_job == DirtyJobKind::mid_instruction
                               ? machine.options().slice_reductions
                               : unlimited_reductions);
    machine.attach(process, worker);
    machine.registers().x = job->x;
    Sampler& sampler = machine.sampler();
    if (sampler.is_on()) sampler.profile().begin_timing(sampler.call_stack(job->work()));
    const Outcome outcome = effort::attempt(
        [&] { return run_with_room(machine, *job) ? job->conclude(machine) : Outcome::run_again; },
        [&](const effort::Abandoned& why) {
            JOIST_ASSERT(why.is_fatal() && job->prepared_signal == nullptr);
            machine.memory().end_attempt();
            assign_job(process, std::make_unique<KillJob>(why), DirtyJobKind::mid_instruction);
            return Outcome::frozen;
        });
    JOIST_ASSERT(outcome != Outcome::frozen || process.dirty_job == DirtyJobKind::mid_instruction);
    JOIST_ASSERT(outcome != Outcome::parked || process.dirty_job != DirtyJobKind::mid_instruction);
    outcome == Outcome::parked ? job.reset() : freeze(machine);
    if (sampler.is_on()) sampler.profile().end_timing();
    if (machine.memory().take_claim()) worker.memory_budget().release(process.pid);
    const Reductions used = machine.used_reductions();
    process.reductions += used;
    return {outcome == Outcome::run_again ? Slice::End::dirty : Slice::End::yielded, used};
}

const Word* resume_frozen(Machine& machine) {
    Process& process = machine.process();
    JOIST_ASSERT(machine.has_host() && is_frozen(process));
    const std::unique_ptr<DirtyJob> job = std::move(process.pending().job);
    process.dirty_job = DirtyJobKind::none;
    if (process.state() == ProcessState::dirty) process.set_state(ProcessState::running);
    machine.registers().x = job->x;
    if (job->is_own_work) {
        // The slice ends at the next safe point, so that a process that goes from one job to the
        // next still handles its signals.
        machine.registers().fcalls = machine.registers().withheld = 0;
        machine.active_heap().want_collection();
    }
    machine.prepared_signal = job->prepared_signal;
    const Word* next = job->resume(machine);
    Signal::destroy_chain(std::exchange(machine.prepared_signal, nullptr),
                          machine.worker().blocks());
    return next;
}

}  // namespace joist
