// Lets the natives that read a body take the whole outcome of a request too, so that a script need
// not unwrap it. For the thread that owns the term.
#pragma once

#include "vm/term/atom.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/map.hpp"

namespace joist::load {

// Takes a binary, a reply, or `{ok, Reply}`. Gives nil() for `{error, Cause}`, which has no body,
// and none() for anything else.
inline Term body_in(Term term) {
    if (term.is_tuple(2) && term[0] == "error"_atom) return Term::nil();
    if (term.is_tuple(2) && term[0] == "ok"_atom) term = term[1];
    if (term.is_map()) term = map::get(term, "body"_atom);
    return term.is_value() && bits::is_binary(term) ? term : Term::none();
}

}  // namespace joist::load
