// Reads the stack and the registers of any process of a paused run. For the main thread. What it
// gives is good until the run goes on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/debugger/run.hpp"

namespace joist::debugger {

struct StackFrame {
    bool is_own() const { return code != nullptr && code->notes().is_own; }

    FunctionName function;
    std::size_t depth;               // as in Activation
    ProbedFunction* code = nullptr;  // null for a call that has yet to find or link its code
    Image::Location location{};
    Position position = function_entry;
    RegisterFile registers{};
};

// Null if the process has ended, or is ending.
const Process* find_process(Run& run, Pid pid);
// False if a dirty thread has the process, which then cannot be read.
bool is_readable(const Run& run, const Process& process);

// The innermost comes first. There are none if the process cannot be read.
std::vector<StackFrame> frames_of(Run& run, Pid pid, std::size_t most);

struct RegisterValue {
    std::string name;
    std::string text;
    // The earlier line at which the register had this value, if the frame does not hold it any
    // more.
    std::optional<std::uint32_t> kept_from{};
};

// In the order of their names.
std::vector<RegisterValue> named_registers(const Run& run, Pid pid, const StackFrame& frame,
                                           std::size_t most_bytes);
// The live X registers and Y slots.
std::vector<RegisterValue> live_registers(const StackFrame& frame, std::size_t most_bytes);

}  // namespace joist::debugger
