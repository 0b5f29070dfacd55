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

// Sends its suspenders the notices that are due, now that the running process has come that far.
enum class Progress : std::uint8_t { running, stopped, ended };
void tell_suspenders(Context& context, Progress progress);

// For a process that is ending: undoes all that it has suspended.
void resume_all(Context& context);

}  // namespace joist
