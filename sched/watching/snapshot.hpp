// The state of a VM at one moment, for a person to read.
#pragma once

#include <string>
#include <vector>

#include "vm/host/host.hpp"

namespace joist {

class Runtime;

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
    const FunctionName* function = nullptr;  // for one that has ended, the first
};

enum class ProcessOrder : std::uint8_t { reductions, memory, mailbox };

struct Snapshot {
    Duration age;
    std::size_t online;
    std::size_t active;
    std::vector<SchedulerStatistics> schedulers;
    std::size_t process_count;
    std::vector<ProcessRow> processes;
};

// With the `most` processes that come first, after any that are running. For a thread that is no
// scheduler, while they run or afterwards.
Snapshot take_snapshot(Runtime& runtime, ProcessOrder order, std::size_t most);

}  // namespace joist
