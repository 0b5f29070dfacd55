// Raising and catching Erlang exceptions. Entering a `try` costs nothing: each CodeSite names its
// handler, and an exception looks for one through the return addresses on the stack. For the thread
// that runs the process.
//
// `site` is the instruction that raises, or null if its frame has been pushed or it has none.
#pragma once

#include <span>
#include <string_view>

#include "vm/interp/machine.hpp"

namespace joist {

// `culprit` is an entry to put on top of the stack trace, if it is a value.
const Word* throw_at(Machine& machine, const CodeSite* site, Exception exception,
                     Term culprit = Term::none());

// Raises what the native has left in its NativeOutcome. `args` is null if they are lost.
const Word* throw_from_native(Machine& machine, const CodeSite* site, const Native& native,
                              Args args);

// Raises as the native `erlang:name` would, for an instruction that does its work.
const Word* throw_in_name_of(Machine& machine, const CodeSite* site, Term name,
                             std::span<const Term> arguments, Term reason);

// For a stack trace. Gives `undefined` if the table of atoms is full.
Term name_as_atom(Machine& machine, std::string_view text);

}  // namespace joist
