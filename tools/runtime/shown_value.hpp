// A value as `joist test` and the debugger show it. Any thread that may read the term may use this.
#pragma once

#include <cstddef>
#include <string>

#include "vm/term/term.hpp"

namespace joist {

// As to_string(). Erlang prints [200,200] as text, which hides the numbers, so the first few short
// lists of that kind are then given as numbers too, unless they read as words.
std::string shown_value(Term value, std::size_t most_bytes);

}  // namespace joist
