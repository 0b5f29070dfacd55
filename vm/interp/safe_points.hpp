// Safe points, and parking a process at one. For the thread that runs the process.
//
// A process is collected or preempted only at a safe point: a function's entry, a return, a
// backward jump, a wait or a catch. At each, the top of the stack is a return address whose Frame
// describes what lies below, and the live X registers are the first `live_x`. The process goes on
// at the operation `resume`.
#pragma once

#include "vm/interp/machine.hpp"

namespace joist {

// Brings the instruction at `site` to the form above: pushes its frame, and clears the dead X
// registers among the live ones. Gives `live_x`.
std::size_t prepare_safe_point(Machine& machine, const CodeSite& site);

// Collects if that is due, and ends the slice if its reductions are used up.
const Word* safe_point(Machine& machine, const Word* resume, std::size_t live_x);

// The same, for code that has come to a safe point only because FCALLS has run out. In a profile
// that may be the Sampler's doing, and nothing else may then happen here.
inline const Word* out_of_reductions(Machine& machine, const Word* resume, std::size_t live_x) {
    if (machine.sampler().is_on() && machine.sampler().stop(resume)) [[unlikely]]
        return resume;
    return safe_point(machine, resume, live_x);
}

// The safe point at a function's entry, which also makes room on the stack.
const Word* enter_function(Machine& machine, const Word* entry);

// Ends the slice, after whatever collection is best done before the process is parked.
const Word* suspend(Machine& machine, Slice::End end, const Word* resume, std::size_t live_x);

// Detaches the process from the machine, and keeps its X registers on its stack. One that
// `stays_ready` keeps a stack large enough to run in.
void park(Machine& machine, const Word* resume, std::size_t live_x, bool stays_ready = false);

// See Interpreter::collect_parked().
void collect_parked(Machine& machine, Process& process, Host& host);

// Whether a simulation ends the slice at that stub, which is then run again.
inline bool switches_at(Machine& machine, const Word* stub, const SharedOperation& operation) {
    if (!machine.host().is_simulated) [[likely]]
        return false;
    const bool has_just_resumed = std::exchange(machine.process().resume_at, nullptr) == stub;
    return !has_just_resumed && machine.host().switches_before(operation);
}

}  // namespace joist
