// Starting another program, with pipes to it. posix_spawn does not copy the VM's page tables as a
// fork would, so it takes no longer when the heaps are large.
#pragma once

#include <sys/types.h>

#include <map>
#include <vector>

#include "ports/system/descriptor.hpp"

namespace joist {

struct ChildPlan {
    std::string program;                 // a path: it is not sought on PATH
    std::vector<std::string> arguments;  // its own name first
    std::map<std::string, std::string> environment;
    std::optional<std::string> folder;
    // Where false, the child has the VM's own.
    bool pipes_input = true;
    bool pipes_output = true;
    bool pipes_errors = false;  // into its output
    // The pipes are its descriptors 3 and 4, and not 0 and 1.
    bool keeps_standard_streams = false;
};

// None of the descriptors blocks.
struct Child {
    pid_t pid = 0;
    Descriptor to;
    Descriptor from;
    Descriptor ending;  // readable once it has ended
};

// The child leads a session of its own, so the terminal's signals do not reach it. Gives errno, or
// 0.
int start_child(const ChildPlan& plan, Child& child);

}  // namespace joist
