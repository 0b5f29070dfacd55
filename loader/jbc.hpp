// The .jbc file: an Image as bytes, the same on every host. docs/file-format.md has the layout.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "loader/image.hpp"
#include "vm/term/atom_table.hpp"

namespace joist::jbc {

constexpr std::uint32_t format_version = 1;

// Says what is wrong with a file, and where in it.
struct FormatError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

bool has_magic(std::string_view bytes);

// Equal images give equal bytes. Throws FormatError for constants that read() would refuse.
std::string write(const Image& image);

// Throws FormatError. The result is yet to be verified.
Image read(std::string_view bytes, AtomTable& atoms);

}  // namespace joist::jbc
