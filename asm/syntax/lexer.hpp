// From text to statements of tokens.
#pragma once

#include <string_view>
#include <vector>

#include "asm/source/reporter.hpp"
#include "asm/syntax/token.hpp"

namespace joist::assembler {

// The directives in whose statements a word may end in a decimal fraction, as `v1.5` does. Anywhere
// else, the point is a mistake.
using DecimalWordDirectives = std::vector<std::string_view>;

// A statement is a line, with the lines that carry on inside its brackets. A label in front of a
// statement becomes a statement of its own. `token_count` is the run's total so far.
std::vector<Statement> lex(const Sources& sources, std::uint32_t source,
                           const DecimalWordDirectives& decimal_words, Reporter& reporter,
                           std::size_t& token_count);

}  // namespace joist::assembler
