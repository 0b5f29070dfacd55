// How much memory a process holds. It must not be running on another thread, unless a function says
// otherwise.
#pragma once

#include "vm/proc/process.hpp"

namespace joist {

// Of large binaries: each holder counts for an equal part.
std::size_t share_of(const SharedHandle* handles);

// Its stack, and the part of its heap that is not attached to an ActiveHeap. It takes no time.
std::size_t bytes_of_terms(const Process& process);

// Its mailbox and inbox, without their binaries. The process may be on a dirty thread.
std::size_t bytes_of_signals(const Process& process);

// All of these.
std::size_t bytes_held(const Process& process);

}  // namespace joist
