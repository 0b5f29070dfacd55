// What a source defines. It is read from the tokens alone, so that it is known while the source
// does not assemble, as is usual while someone types. Any thread may use this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "asm/lexed_file.hpp"
#include "tools/reference/language_words.hpp"

namespace joist::lsp {

struct Symbol {
    enum class Kind : std::uint8_t { module, function, constant, macro, label, named_register };

    Kind kind;
    std::string name;  // as it is used, with its `?` or `@`; an atom has no quotes
    std::optional<std::uint32_t> arity{};
    Explanation explanation{};
    // Where it is defined. The file is null unless an editor can open it.
    std::shared_ptr<const assembler::LexedFile> file{};
    assembler::Span span{};
};

// The module, the functions, the constants and the macros.
std::vector<Symbol> outer_symbols(const assembler::LexedFiles& files);
// The module, and the functions that it exports.
std::vector<Symbol> exported_symbols(const assembler::LexedFiles& files);
// The labels and registers of the function or macro that holds the byte at that offset. A register
// counts as defined where it is first named.
std::vector<Symbol> inner_symbols(const std::shared_ptr<const assembler::LexedFile>& file,
                                  std::size_t offset);

// The text of an atom, or nothing for any other token.
std::optional<std::string> atom_in(const assembler::Token& token);
// For the tokens after the name of a function, which start with `(A, B)` or `/2`. Nothing if they
// do not, or if the bracket is not closed.
std::optional<std::uint32_t> arity_in(std::span<const assembler::Token> tokens);

}  // namespace joist::lsp
