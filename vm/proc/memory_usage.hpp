// How much memory a process holds. It must not be running on another thread, unless a function says
// otherwise.
#pragma once

#include "vm/proc/process.hpp"

namespace joist {

struct MemoryUsage {
    std::size_t terms = 0;
    std::size_t binaries = 0;  // the large ones: each holder counts for an equal part

    std::size_t bytes() const { return terms + binaries; }
    MemoryUsage& operator+=(MemoryUsage other) {
        terms += other.terms;
        binaries += other.binaries;
        return *this;
    }
};

// The process's stack, and the part of its heap that is not attached to an ActiveHeap. It takes
// constant time.
std::size_t bytes_of_terms(const Process& process);

// As bytes_of_terms(), with the large binaries that those terms hold.
MemoryUsage held_in_terms(const Process& process);

// The records of its links, aliases and suspensions, and both ends of the monitors that it has set.
// It takes constant time.
std::size_t bytes_of_extension(const Process& process);

// The sum of held_in_terms() and bytes_of_extension(), with the tags of its monitors.
MemoryUsage held_by(const Process& process);

MemoryUsage held_in(const Signal& signal);

// The signals in the process's mailbox and inbox. A process that `is_away` on a dirty thread may be
// moving the binaries of its messages, so those are left out.
MemoryUsage held_in_signals(const Process& process, bool is_away = false);

}  // namespace joist
