// Runs each scheduler on a thread of its own.
#pragma once

#include "sched/runtime.hpp"

namespace joist {

// The calling thread is the first scheduler's. Returns once all have stopped. Throws
// std::system_error, before any code has run, if a thread cannot be started.
void run_on_threads(Runtime& runtime);

}  // namespace joist
