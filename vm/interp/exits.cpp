#include "vm/interp/exits.hpp"

#include "vm/interp/dirty_jobs.hpp"
#include "vm/interp/process_watcher.hpp"
#include "vm/proc/stack_trace.hpp"
#include "vm/signals/termination.hpp"

namespace joist {
namespace {

const Word* exit_at_once(Machine& machine, const ExitCause& cause) {
    JOIST_ASSERT(!effort::is_restartable() && !is_frozen(machine.process()));
    if (ProcessWatcher* watcher = machine.worker().code().debug_hooks().watcher) [[unlikely]]
        watcher->note_exit(machine, cause);
    Sampler& sampler = machine.sampler();
    if (sampler.wants_attention()) [[unlikely]]
        sampler.forget_stretch();
    terminate(machine, machine.active_heap(), cause);
    if (sampler.wants_attention()) [[unlikely]]
        sampler.end_without_stack({.kind = StackEntry::Kind::exit}, machine.process().initial_call);
    machine.signals().reset();
    return machine.end_slice(Slice::End::exited);
}

class ExitJob final : public DirtyJob {
public:
    explicit ExitJob(const ExitCause& cause) : cause_(cause) {}

    void run(Machine& machine) override { prepare_to_end(machine, cause_); }
    const Word* resume(Machine& machine) override { return exit_at_once(machine, cause_); }
    SampledWork work() const override { return {.kind = StackEntry::Kind::exit}; }

private:
    ExitCause cause_;
};

}  // namespace

const Word* exit_process(Machine& machine, const ExitCause& cause) {
    const ProcessExtension* extension = machine.process().extension_if_any();
    if (extension == nullptr || !is_long_to_end(*extension, cause) || !machine.should_offload())
        [[likely]]
        return exit_at_once(machine, cause);
    machine.discard_stack();
    machine.process().set_state(ProcessState::exiting);
    return freeze_for(machine, std::make_unique<ExitJob>(cause));
}

const Word* exit_as_told(Machine& machine, const CodeSite* site) {
    const Term reason = machine.signals().take_exit_reason();
    JOIST_ASSERT(reason.is_value());
    return exit_process(machine, {ExitCause::Kind::signal, reason,
                                  make_stack_trace(machine.active_heap(), site, machine.fp(), 1)});
}

const Word* exit_killed(Machine& machine) {
    return exit_process(machine, {ExitCause::Kind::signal, "killed"_atom});
}

const Word* kill_for_memory(Machine& machine, const effort::Abandoned& why) {
    JOIST_ASSERT(why.is_fatal());
    Host& host = machine.host();
    host.copier().forget();
    Signal::destroy_chain(std::exchange(machine.prepared_signal, nullptr), host.blocks());
    host.processes().report_memory_kill(machine.process(), why.bytes, Blame::request);
    return exit_at_once(machine, {ExitCause::Kind::signal, "killed"_atom});
}

}  // namespace joist
