// The standard layout of assembly source.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include <span>

#include "asm/source/diagnostic.hpp"
#include "asm/lower/extension.hpp"

namespace joist::assembler {

struct Formatted {
    std::optional<std::string> text;  // empty if the source cannot be split into statements
    std::vector<Diagnostic> diagnostics;
};

// Changes only the space at the two ends of each line, and runs of empty lines. The source need not
// assemble, and what it includes is not read. The extensions only decide how their
// directives are split into tokens.
Formatted format(std::string_view source, const std::filesystem::path& path, std::span<const LanguageExtension> extensions = {});

}  // namespace joist::assembler
