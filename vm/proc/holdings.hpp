// How much memory a process holds. It must not be running on another thread, unless a function says
// otherwise.
#pragma once

#include "vm/proc/process.hpp"

namespace joist {

struct Holdings {
    std::size_t terms = 0;
    std::size_t binaries = 0;  // the large ones: each holder counts for an equal part

    std::size_t bytes() const { return terms + binaries; }
    Holdings& operator+=(Holdings other) {
        terms += other.terms;
        binaries += other.binaries;
        return *this;
    }
};

// Its stack, and the part of its heap that is not attached to an ActiveHeap. It takes no time.
std::size_t bytes_of_terms(const Process& process);

// The same, with their binaries.
Holdings held_in_terms(const Process& process);

// The records of its links, aliases and suspensions, and both ends of the monitors that it has set.
// It takes no time.
std::size_t bytes_of_ties(const Process& process);

// Its terms and ties, with all that those hold.
Holdings held_by(const Process& process);

Holdings held_in(const Signal& signal);

// Its mailbox and inbox. A process that `is_away` on a dirty thread may be moving the binaries of
// its messages, so those are left out.
Holdings held_in_signals(const Process& process, bool is_away = false);

}  // namespace joist
