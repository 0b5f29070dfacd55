// The standard layout of assembly source.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "asm/source/diagnostic.hpp"

namespace joist::assembler {

struct Formatted {
    std::optional<std::string> text;  // empty if the source cannot be split into statements
    std::vector<Diagnostic> diagnostics;
};

// Changes only the space at the two ends of each line, and runs of empty lines. The source need not
// assemble, and what it includes is not read.
Formatted format(std::string_view source, const std::filesystem::path& path);

}  // namespace joist::assembler
