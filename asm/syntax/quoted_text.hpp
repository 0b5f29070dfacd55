// Text in quotes, read and written. The escapes are Erlang's.
#pragma once

#include <string>
#include <string_view>

#include "asm/syntax/token.hpp"

namespace joist::assembler {

// The characters that a word, a quoted atom, a character or any kind of string stands for, as
// UTF-8. Throws SourceError.
std::string token_text(const Token& token);

// `text` must be valid UTF-8.
std::string in_quotes(std::string_view text, char quote);

// How to write an atom in source. It has no quotes if it reads back as the same atom in any
// position without them.
std::string atom_spelling(std::string_view text);

}  // namespace joist::assembler
