// What the VM tells a person about processes that ended badly or cannot go on.
#pragma once

#include <string>

#include "sched/runtime.hpp"

namespace joist {

// Of a stack trace: `ring:relay/1 (ring.jasm:32)`, or `erlang:'+'(a,1)`.
std::string describe_entry(Term entry);
// `ring.jasm:32`, or empty.
std::string place_of_entry(Term entry);

// The reason and the stack, for the scheduler that is running the process.
std::string exit_report(Runtime& runtime, const Process& process, const ExitCause& cause);

// Who waits where. No scheduler may be running.
// The function that the process was started for. OTP starts all its own in one, and notes the real
// one in their dictionaries. No other scheduler may be running the process.
std::optional<FunctionName> started_in(const Process& process);

std::string memory_kill_report(Runtime& runtime, const Process& process, std::size_t bytes,
                               Blame blame);
std::string deadlock_report(Runtime& runtime);

}  // namespace joist
