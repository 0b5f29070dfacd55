// Single operations that belong to no module, at which a process may be parked. They are constant,
// so any thread may use them. They are made of handlers, and so are defined in ops/stubs.cpp.
#pragma once

#include "vm/code/code.hpp"

namespace joist::stubs {

// The return address at the bottom of every stack.
const Word* end_of_process();
// Returns from the top frame with the X registers as they are. It is not a safe point.
const Word* resume_caller();
// Returns X0 as `ret` does.
const Word* return_value();
// Calls a native that yielded: X0 and X1 say which, and its state follows.
const Word* resume_native();
// Returns the reply that the native in X0 asked for, or waits on.
const Word* await_reply();
// Calls a function whose module a dirty thread has sought. X0 to X2 are as for erlang:apply/3.
const Word* call_loaded();

}  // namespace joist::stubs
