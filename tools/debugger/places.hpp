// Finds the place that the user has named in the program. For the main thread, at a pause.
#pragma once

#include "tools/debugger/command_syntax.hpp"
#include "tools/debugger/frames.hpp"

namespace joist::debugger {

struct FoundPlace {
    std::string module;
    std::string file;  // as the module names it; empty if that is not known
    // The first line that has code, from the one that was named or in the function. It is 0 if the
    // lines of the module are not known, or if there is none.
    std::uint32_t line = 0;
    // False if the module's code cannot be read, so that the place may not exist.
    bool is_checked = true;
};

// A place that names no module is sought from that frame, which may be null. Throws CommandError.
FoundPlace find_place(Run& run, const Place& place, const StackFrame* from);

// Without its folders.
std::string base_name(const std::string& path);

}  // namespace joist::debugger
