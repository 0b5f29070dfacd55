// Gives assembly source its standard layout, for `joist fmt`. Any thread may use it.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "asm/lower/extension.hpp"
#include "asm/source/diagnostic.hpp"

namespace joist::assembler {

struct Formatted {
    std::optional<std::string> text;  // empty if the source cannot be split into statements
    std::vector<Diagnostic> diagnostics;
};

// Changes only the space around tokens, and runs of empty lines; formatting the result changes
// nothing more. The source need not assemble, and what it includes is not read. The extensions only
// decide how their directives are split into tokens.
Formatted format(std::string_view source, const std::filesystem::path& path,
                 std::span<const LanguageExtension> extensions = {});

}  // namespace joist::assembler
