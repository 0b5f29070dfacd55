// JSON to and from terms: objects are maps, strings binaries, and `null`, `true` and `false` atoms.
// For the thread that owns the terms.
#pragma once

#include <string>

#include "vm/term/arena.hpp"

namespace joist::load {

constexpr std::size_t deepest_json = 512;

// Gives none() unless the text is JSON, nested no deeper than that.
Term read_json(Arena& arena, std::string_view text);

// The part that a JSON pointer, such as /items/0/id, leads to; or none().
Term follow_pointer(Arena& arena, Term document, std::string_view pointer);

// Gives the part that has no form in JSON, or none(). Elixir's `nil` becomes null; other
// atoms, and keys, become strings.
Term append_json(std::string& out, Term term, std::size_t depth = 0);

}  // namespace joist::load
