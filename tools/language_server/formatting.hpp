// The layout of `joist fmt`, as edits. Any thread may use this.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/language_server/workspace.hpp"

namespace joist::lsp {

struct TextEdit {
    Range range;
    std::string text;
};

// The edits change only white space, so that the editor's cursor and marks stay with their tokens.
// The document keeps its line endings and its byte-order mark, which are the editor's business.
// Throws std::runtime_error, with the mistake, if the text cannot be split into statements.
std::vector<TextEdit> formatting_edits(const Document& document,
                                       std::span<const assembler::LanguageExtension> languages);

}  // namespace joist::lsp
