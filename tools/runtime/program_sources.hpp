// Where the code of a program comes from. It is plain data.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "tools/runtime/extension.hpp"

namespace joist {

struct ProgramSources {
    // Modules, as .jasm, .jbc, .beam or .erl. The first has the program's main/1.
    std::vector<std::filesystem::path> files{};
    // Where other modules are sought, after the folders of those files.
    std::vector<std::filesystem::path> libraries{};
    // Shared libraries of natives and drivers.
    std::vector<std::filesystem::path> plugins{};
    // The root of Erlang/OTP. By default it is that of the `erl` on PATH.
    std::optional<std::filesystem::path> otp{};
    std::vector<Extension> extensions{};
};

}  // namespace joist
