// A bundle: the .jbc file of many modules that `joist build` writes. docs/file-format.md has the
// layout. Any thread may call these.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "loader/image.hpp"

namespace joist::jbc {

struct Bundle {
    // Each is the whole .jbc file of one module. There is at least one, and the first has main/1 if
    // the bundle is a program.
    std::vector<std::string> modules;
    // What the modules need an installed OTP for, such as "compile:file/2". Empty if for nothing.
    std::vector<std::string> otp_needs;
};

// Looks only at the magic number and the format version.
bool is_bundle(std::string_view bytes);

// Throws FormatError for a bundle that read_bundle() would refuse.
std::string write_bundle(const Bundle& bundle);

// Throws FormatError. The modules are yet to be read.
Bundle read_bundle(std::string_view bytes);

// The atoms in the constants of the module's code, at any depth. Any of them may name a module that
// the code calls, as the callback module of a gen_server does.
std::vector<std::string> atoms_in_constants(const Image& image);

}  // namespace joist::jbc
