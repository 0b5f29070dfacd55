// A bundle: the .jbc file of many modules that `joist build` writes. docs/file-format.md has the
// layout. Any thread may call these.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "loader/image.hpp"

namespace joist::jbc {

// By name: NAME.beam and NAME.jbc are modules, which are loaded when they are first called, and
// NAME.app describes an application.
using BundledFiles = std::map<std::string, std::string>;

// What a bundle holds of the OTP that was installed where it was built.
struct BundledOtp {
    std::string release;
    std::string erts_version;
    // If not, the files add to the library that Joist carries, which must be of the same OTP.
    bool has_standard_library = false;
    BundledFiles files{};
};

struct Bundle {
    bool needs_installed_otp() const { return !otp_needs.empty() && !otp; }

    // Each is the whole .jbc file of one module. There is at least one, and the first has main/1 if
    // the bundle is a program.
    std::vector<std::string> modules;
    // What the modules need from OTP beyond Joist's library, such as "compile:file/2". Unless `otp`
    // supplies that, an installed OTP must.
    std::vector<std::string> otp_needs;
    BundledFiles files{};  // the program's own
    std::optional<BundledOtp> otp{};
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
