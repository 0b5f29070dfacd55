// Terms as text, at any depth. The result is UTF-8, on one line.
#pragma once

#include <cstddef>
#include <limits>
#include <string>

#include "vm/term/term.hpp"

namespace joist {

// Appends the term as Erlang's `~0tkp` prints it: [1,2], "text", <<"text">>, #{a => 1.0}. Stops
// once `out` holds more than `limit` bytes, and then returns false.
bool print(std::string& out, Term term,
           std::size_t limit = std::numeric_limits<std::size_t>::max());

// As print(), ending in "..." if it was cut short.
std::string to_string(Term term, std::size_t limit = std::numeric_limits<std::size_t>::max());

// The shortest text that reads back as the same finite value, in Erlang's style: 1.0, 1.0e10.
std::string float_to_text(double value);

}  // namespace joist
