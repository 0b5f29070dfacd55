// What a debugger is told of a process, besides what its own operations in the code tell it. It is
// called on the scheduler that is running the process. It may block there, but must change nothing.
#pragma once

#include "vm/interp/machine.hpp"
#include "vm/proc/exit_cause.hpp"

namespace joist {

class ProcessWatcher {
public:
    // Comes before any frame is unwound. The arguments are those of throw_at().
    virtual void note_exception(Machine& machine, const CodeSite* site, const Exception& exception,
                                Term culprit) = 0;
    // Comes before any other process is told.
    virtual void note_exit(Machine& machine, const ExitCause& cause) = 0;

protected:
    ~ProcessWatcher() = default;
};

}  // namespace joist
