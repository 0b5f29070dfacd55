// Imports a .beam file, as Erlang's compilers write it: its instructions are lowered to Joist's
// own. docs/compatibility.md says what is read and what is refused.
#pragma once

#include <stdexcept>
#include <string_view>

#include "loader/image.hpp"
#include "vm/term/atom_table.hpp"

namespace joist::beam {

// Says what is wrong with a file, where in it, and what to do.
struct FormatError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

bool has_magic(std::string_view bytes);

// Throws FormatError. The result is yet to be verified.
Image read(std::string_view bytes, AtomTable& atoms);

}  // namespace joist::beam
