// Where an instruction or a native that has been abandoned is restarted: see vm/term/effort.hpp.
// For a scheduler's thread, unless said otherwise.
#pragma once

#include "vm/interp/machine.hpp"

namespace joist {

// What it takes to run an instruction's general form again.
struct InstructionCall {
    SlowPath form;
    const Word* ip;
    const CodeSite* site;
};

// What it takes to call a native again. `site` is as for throw_at().
struct NativeCall {
    const CodeSite* site;
    const Native* native;
    NativeBody body;
    std::ptrdiff_t first_argument;  // among the X registers
};

// Each ends the slice. By the reason, the process is killed, or a dirty thread runs the call again,
// or it makes a copy with which the call then runs again on a scheduler.
[[gnu::cold]] const Word* restart(Machine& machine, const effort::Abandoned& why,
                                  const InstructionCall& call);
[[gnu::cold]] const Word* restart(Machine& machine, const effort::Abandoned& why,
                                  const NativeCall& call);

// Every instruction and native that may be abandoned runs through this. Only if it is abandoned is
// `describe` called, to give an InstructionCall or a NativeCall.
template <class Run, class Describe>
[[gnu::always_inline]] inline const Word* run_or_restart(Machine& machine, Run run,
                                                         Describe describe) {
    return effort::attempt(run, [&machine, describe](const effort::Abandoned& why) __attribute__((
                                    always_inline)) { return restart(machine, why, describe()); });
}

// On a dirty thread, for a restarted instruction: has a scheduler call throw_at() with these.
void throw_on_resume(Machine& machine, const CodeSite* site, const Exception& exception,
                     Term culprit);

}  // namespace joist
