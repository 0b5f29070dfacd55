// Starting another program, with pipes to it. posix_spawn does not copy the VM's page tables as a
// fork would, so it takes no longer when the heaps are large. Any thread may use this.
#pragma once

#include <sys/types.h>

#include <map>
#include <vector>

#include "ports/system/descriptor.hpp"

namespace joist {

struct ChildOptions {
    std::string program;                 // a path: it is not sought on PATH
    std::vector<std::string> arguments;  // its own name first
    std::map<std::string, std::string> environment;
    std::optional<std::string> folder;
    // For each that is false, the child shares the VM's own stream.
    bool pipes_input = true;
    bool pipes_output = true;
    bool pipes_errors = false;  // standard error goes into the pipe of its output
    // The pipes are its descriptors 3 and 4, and not 0 and 1.
    bool keeps_standard_streams = false;
};

// A running child. Its descriptors are all non-blocking.
struct Child {
    pid_t pid = 0;
    Descriptor to;      // the pipe to its input
    Descriptor from;    // the pipe from its output
    Descriptor ending;  // readable once it has ended
};

// The child leads a session of its own, so the terminal's signals do not reach it. Gives errno, or
// 0.
int start_child(const ChildOptions& options, Child& child);

}  // namespace joist
