// Imports a .beam file, as Erlang's compilers write it: its instructions are lowered to Joist's
// own. docs/compatibility.md says what is read and what is refused.
#pragma once

#include <stdexcept>
#include <string_view>

#include "loader/image.hpp"
#include "vm/native_api/registry.hpp"
#include "vm/term/atom_table.hpp"

namespace joist::beam {

// Says what is wrong with a file, where in it, and what to do.
struct FormatError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

bool has_magic(std::string_view bytes);

// Throws FormatError. The result is yet to be verified. A function with the name of one of
// `natives` becomes a call to that native.
Image read(std::string_view bytes, AtomTable& atoms, const NativeRegistry& natives);

}  // namespace joist::beam
