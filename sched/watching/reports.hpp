// What the VM tells a person about processes that ended badly or cannot go on.
#pragma once

#include <string>

#include "sched/state/runtime_state.hpp"

namespace joist {

// One entry of a stack trace, as `ring:relay/1 (ring.jasm:32)` or `erlang:'+'(a,1)`.
std::string describe_entry(Term entry);
// Its place alone, as `ring.jasm:32`, or empty if it has none.
std::string place_of_entry(Term entry);

// The function that the process was started for. OTP starts all its own in one, and notes the real
// one in their dictionaries. No other scheduler may be running the process.
std::optional<FunctionName> started_in(const Process& process);

// The reason and the stack of a process that is ending, for the scheduler that is running it.
std::string exit_report(RuntimeState& runtime, const Process& process, const ExitCause& cause);
// Why a process that holds `bytes` was killed for memory.
std::string memory_kill_report(RuntimeState& runtime, const Process& process, std::size_t bytes,
                               Blame blame);
// Which process waits where. No scheduler may be running.
std::string deadlock_report(RuntimeState& runtime);

// Writes whole lines to standard error, in order with what the program writes there.
void print_report(Host& host, std::string_view lines);

}  // namespace joist
