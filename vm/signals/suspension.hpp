// Suspending a process. A suspended process still handles its signals, so it can be asked, resumed
// or killed, but it runs no code. Both ends count, as with links, and hear of changes by signal.
#pragma once

#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"

namespace joist {

// Adds one to the running process's count on `other`. Unless `notice` is [], the caller is told
// once `other` has stopped: by {Tag, State} if it is {Tag}, and otherwise by the reply `true`, or
// `false` if `other` has ended. False if there is no such process.
bool suspend_other(Context& context, Pid other, Term notice);

// Takes one off the running process's count on `other`. Gives false if that count is zero, or
// `other` has ended.
bool resume_other(Context& context, Pid other);

// For a busy port, which suspends a process that writes to it until there is room.
void suspend_writer(Host& host, Pid writer, Term port);
void resume_writer(Host& host, Pid writer, Term port);

enum class SuspendeeState : std::uint8_t { running, stopped, ended };
// Tells the processes that have suspended the running one, and asked to be told, that it has
// reached this state.
void tell_suspenders(Context& context, SuspendeeState reached);

// For a process that is ending: undoes all that it has suspended.
void resume_all(Context& context);

}  // namespace joist
