// Reads a source file, with its includes and macros expanded.
#pragma once

#include <vector>

#include "asm/assembler.hpp"
#include "asm/syntax/reporter.hpp"
#include "asm/syntax/token.hpp"

namespace joist::assembler {

// The result holds no `.include`, no `.macro` and no use of a macro, other than damaged ones.
std::vector<Statement> read_statements(std::string_view source, const std::filesystem::path& path,
                                       const Environment& environment, Sources& sources,
                                       Reporter& reporter);

}  // namespace joist::assembler
