// An error or a warning about a place in a source file. These are plain values, for any thread.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace joist::assembler {

struct Place {
    std::string file;
    std::uint32_t line = 0;    // from 1
    std::uint32_t column = 0;  // from 1, in characters
    std::uint32_t width = 1;   // characters to underline
    std::string text;          // the source line
};

enum class Severity : std::uint8_t { error, warning };

struct Diagnostic {
    Severity severity = Severity::error;
    Place place;
    std::string message;
    std::string suggestion;  // may be empty
};

// `FILE:LINE:COLUMN: error: message`, the source line, a caret and the suggestion, each on a line.
std::string render(const Diagnostic& diagnostic, bool colour);

// The candidate that `word` is most likely a misspelling of, if any is close.
std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates);

}  // namespace joist::assembler
