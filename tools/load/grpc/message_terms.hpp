// The messages of gRPC to and from terms. For the thread that owns the terms.
#pragma once

#include "tools/protobuf/interface.hpp"
#include "vm/term/arena.hpp"
#include "vm/term/atom_table.hpp"

namespace joist::load {

// Appends a request, with its prefix. Throws ArgumentError.
void append_request(std::string& out, const protobuf::Method& method, Term request, Arena& arena,
                    AtomTable& atoms);

// Gives none() unless the bytes are a reply of that method.
Term read_reply(const protobuf::Method& method, std::string_view bytes, Arena& arena,
                AtomTable& atoms);

// An atom, or a binary if there can be no such atom.
Term name_term(std::string_view name, Arena& arena, AtomTable& atoms);

}  // namespace joist::load
