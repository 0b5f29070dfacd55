// Terms as text, at any depth. The result is UTF-8, on one line.
#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>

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

// Appends an atom, given as valid UTF-8, in quotes if Erlang would need them.
void print_atom(std::string& out, std::string_view text);
bool atom_needs_quotes(std::string_view text);

// Appends valid UTF-8 between quotes, with Erlang's escapes.
void print_quoted(std::string& out, std::string_view text, char quote);
// Appends one character as it is written between such quotes.
void print_character(std::string& out, char32_t c, char quote);

// Whether Erlang, in its default Latin-1 range, takes the character for a sign of text.
bool is_printable(char32_t c);

}  // namespace joist
