// Calls whose target is known only when they run, and loading and linking code on demand. For a
// scheduler's thread. The arguments of the call are in the X registers. `site` is the calling
// instruction while its frame has not been pushed, and null afterwards.
#pragma once

#include "vm/interp/machine.hpp"

namespace joist {

inline bool is_tail_call(const CodeSite& site) {
    return isa::info(site.opcode).has(isa::ends_flow);
}

inline void push_frame_of_caller(Machine& machine, const CodeSite* site) {
    if (site != nullptr && !is_tail_call(*site)) machine.push_frame(*site);
}

const Word* call_fun(Machine& machine, const CodeSite* site, Term fun, std::size_t arity);
const Word* call_named(Machine& machine, const CodeSite* site, Term module, Term name,
                       std::size_t arity);
// As call_named(), once the module has been sought.
const Word* call_loaded(Machine& machine, const CodeSite* site, Term module, Term name,
                        std::size_t arity);
// For a call that has come to the `stub` of an export that has no code and is no native.
const Word* call_through_stub(Machine& machine, const Word* stub, const Export& target);
// For a call that has come to the `stub` of a function that was not linked when the call began.
const Word* call_through_link_stub(Machine& machine, const Word* stub);

}  // namespace joist
