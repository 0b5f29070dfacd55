// A scheduler's ProcessService: where a process begins and ends. Only that scheduler may use it.
#pragma once

#include "sched/memory/memory_guard.hpp"
#include "sched/state/scheduler_state.hpp"
#include "vm/host/process_service.hpp"

namespace joist {

class SchedulerProcesses final : public ProcessService {
public:
    SchedulerProcesses(SchedulerState& own, const MemoryGuard& memory)
        : own_(own), runtime_(own.runtime), memory_(memory) {}

    Process* create_process() override;
    void launch(Process& process) override;
    void process_ended(Process& process, const ExitCause& cause) override;
    void report_memory_kill(const Process& process, std::size_t bytes, Blame blame) override;
    void schedule_system_task(std::unique_ptr<SystemTask> task) override;
    bool has_process(Pid pid) override;
    ProcessState state_of(Pid pid) override;
    ProcessState settled_state_of(Pid pid) override;
    void elevate(Pid owing, const Process& asker) override;

private:
    [[gnu::noinline]] void report_end(Process& process, const ExitCause& cause);

    SchedulerState& own_;
    RuntimeState& runtime_;
    const MemoryGuard& memory_;
};

}  // namespace joist
