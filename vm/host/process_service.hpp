// The part of a Host that starts processes, ends them, and looks at others. Only the scheduler's
// own thread may call it.
#pragma once

#include <memory>

#include "vm/host/memory_budget.hpp"
#include "vm/host/system_task.hpp"
#include "vm/proc/exit_cause.hpp"
#include "vm/proc/process.hpp"

namespace joist {

class ProcessService {
public:
    // Gives null at the process limit. The new process does not run until it is launched.
    virtual Process* create_process() = 0;
    virtual void launch(Process& process) = 0;
    // Called once the process's inbox is closed, and before its links and monitors are told.
    virtual void process_ended(Process& process, const ExitCause& cause) = 0;
    // Says on standard error that the process is being killed for holding that much memory.
    virtual void report_memory_kill(const Process& process, std::size_t bytes, Blame blame) = 0;
    virtual void schedule_system_task(std::unique_ptr<SystemTask> task) = 0;

    virtual bool has_process(Pid pid) = 0;
    // Gives `free` if there is no such process.
    virtual ProcessState state_of(Pid pid) = 0;
    // As state_of(), but also gives `free` while signals that may change the state are waiting.
    virtual ProcessState settled_state_of(Pid pid) = 0;

    // Prevents a priority inversion. The `asker` has a high priority and is about to await a reply
    // from `owing`, which must then get to handle its signals even if it is starved.
    virtual void elevate(Pid owing, const Process& asker) = 0;

protected:
    ~ProcessService() = default;
};

}  // namespace joist
