// Imports a .beam file, as Erlang's compilers write it: its instructions are lowered to Joist's
// own. docs/compatibility.md says what is read and what is refused.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "loader/image.hpp"
#include "loader/outline.hpp"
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

// As read(), but no function is lowered until it is defined, which may throw FormatError too. The
// outline has its own copy of the code, and refers to `natives`.
std::unique_ptr<Outline> read_outline(std::string_view bytes, AtomTable& atoms,
                                      const NativeRegistry& natives);

// The same module as a compressed .beam file, without its debugging information and documentation.
// Throws FormatError.
std::string stripped(std::string_view bytes);

}  // namespace joist::beam
