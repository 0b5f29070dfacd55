// Where the code of a program comes from. It is plain data.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tools/runtime/extension.hpp"
#include "tools/runtime/reader_hooks.hpp"
#include "vm/code/debug_hooks.hpp"

namespace joist {

struct ProgramSources {
    // Modules, as .jasm, .jbc, .beam or .erl. The first has the program's main/1.
    std::vector<std::filesystem::path> files{};
    // If set, the bytes of the one file, which is then not read. No module is sought beside it.
    std::optional<std::string> contents{};
    // Where other modules are sought, after the folders of those files.
    std::vector<std::filesystem::path> libraries{};
    // Shared libraries of natives and drivers.
    std::vector<std::filesystem::path> plugins{};
    // The root of the Erlang/OTP to use. Without it, a program uses the standard library that Joist
    // carries or, if it needs an installed OTP, that of the `erl` on PATH.
    std::optional<std::filesystem::path> otp{};
    std::vector<Extension> extensions{};
    ReaderHooks hooks{};
    DebugHooks debug_hooks{};
};

}  // namespace joist
