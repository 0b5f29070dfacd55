// Erlang's order and equality, for terms of any depth.
#pragma once

#include <compare>

#include "vm/term/term.hpp"

namespace joist {

// The order of `<` and `==`, in which 1 and 1.0 are equivalent.
std::weak_ordering compare(Term a, Term b);

// The order of map keys: as compare(), but every integer is less than every float, and -0.0 is
// less than 0.0. Equal exactly when same() holds.
std::strong_ordering compare_keys(Term a, Term b);

bool same_structure(Term a, Term b);

// `=:=`
inline bool same(Term a, Term b) {
    return a == b || (a.is_pointer() && b.is_pointer() && same_structure(a, b));
}

}  // namespace joist
