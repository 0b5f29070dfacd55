// Reads a source file, with its includes and macros expanded.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "asm/source/reporter.hpp"
#include "asm/syntax/lexer.hpp"
#include "asm/syntax/token.hpp"

namespace joist::assembler {

// Gives the bytes of a file, for `.include`. Throws std::runtime_error, with the cause, if it
// cannot.
using FileReader = std::function<std::string(const std::filesystem::path&)>;

// The result holds no `.include`, no `.macro` and no use of a macro, other than damaged ones. A
// clause that has a statement after its `->` comes as two statements, the first ending in `->`.
std::vector<Statement> read_statements(std::string_view source, const std::filesystem::path& path,
                                       const FileReader& read_file,
                                       const DecimalWordDirectives& decimal_words, Sources& sources,
                                       Reporter& reporter);

}  // namespace joist::assembler
