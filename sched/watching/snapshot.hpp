// The state of a VM at one moment, for a person to read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sched/state/runtime_state.hpp"

namespace joist {

struct ProcessRow {
    Pid pid;
    Term name = Term::nil();
    ProcessState state = ProcessState::free;
    // The rest is known only for one that no thread is running.
    bool is_known = false;
    Priority priority = Priority::normal;
    std::size_t reductions = 0;
    std::size_t bytes = 0;  // without its messages
    std::size_t messages = 0;
    const FunctionName* function = nullptr;  // where it is; if it has ended, where it began
};

enum class ProcessOrder : std::uint8_t { reductions, memory, mailbox };

struct Snapshot {
    Duration age;
    std::size_t online;
    std::size_t active;
    std::vector<SchedulerStatistics> schedulers;
    std::size_t process_count;
    std::vector<ProcessRow> processes;
    std::optional<PlanView> plan;  // empty under a policy that follows none
};

// Lists at most `most` processes: any that are running, and then those that are highest in the
// order. It is for a thread that is not a scheduler's, while the schedulers run or afterwards.
Snapshot take_snapshot(RuntimeState& runtime, ProcessOrder order, std::size_t most);

}  // namespace joist
