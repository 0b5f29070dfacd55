// Puts a paused run into words. For the main thread. Each view is whole lines, unless it says
// otherwise. One that cannot be had throws a CommandError.
#pragma once

#include <span>
#include <string>

#include "tools/debugger/frames.hpp"

namespace joist::debugger {

// These two are parts of a line: `<0.3.0> (stock)`, and `stock:take/2 (stock.jasm:21)`.
std::string process_name(Run& run, Pid pid);
std::string frame_name(const StackFrame& frame);

// The frame's line of source, or nothing if that cannot be found.
std::string source_line(const StackFrame& frame);
// Marks the line `current`, if it is among them.
std::string source_lines(const std::vector<std::string>& text, std::size_t first, std::size_t last,
                         std::size_t current);

// For a pause at a crash or an exit.
std::string crash_view(Run& run);
std::string exit_view(Run& run);

// All the registers of the frame, or those with these names in full.
std::string registers_view(const Run& run, Pid pid, const StackFrame& frame,
                           std::span<const std::string> names);
std::string stack_view(Run& run, Pid pid, std::size_t selected, std::size_t most);
std::string mailbox_view(Run& run, Pid pid, std::size_t most);
std::string processes_view(Run& run, Pid selected, std::size_t most);

// Throws a CommandError that says why, if the process cannot be read.
const Process& readable_process(Run& run, Pid pid);

}  // namespace joist::debugger
