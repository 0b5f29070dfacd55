// Tokens, and the statements that they are grouped into.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "asm/source/sources.hpp"

namespace joist::assembler {

struct Token {
    enum class Kind : std::uint8_t {
        word,          // add, ok
        quoted_atom,   // 'DOWN'
        name,          // Total, X0, _
        label,         // @loop
        directive,     // .module
        defined_name,  // ?LIMIT: a constant or a macro
        number,        // 12, 16#ff, 1.5, 20ms
        character,     // $a
        text,          // "text"
        char_list,     // c"text"
        format_open,   // f"
        format_text,   // between the braces of an f-string
        format_close,  // "
        symbol,
        end,  // of the statement
    };

    Kind kind = Kind::end;
    std::string_view text;  // as it is written
    Span span;

    // Whether it is this keyword, directive or symbol.
    bool is(std::string_view spelling) const {
        return text == spelling &&
               (kind == Kind::word || kind == Kind::symbol || kind == Kind::directive);
    }
    bool is_atom() const { return kind == Kind::word || kind == Kind::quoted_atom; }
    bool opens() const { return is("(") || is("[") || is("{") || is("<<"); }
    bool closes() const { return is(")") || is("]") || is("}") || is(">>"); }
};

struct Statement {
    std::vector<Token> tokens;  // at least one
    bool is_damaged = false;    // a mistake in it has been reported

    const Token& first() const { return tokens.front(); }
    bool is_only(std::string_view word) const { return tokens.size() == 1 && first().is(word); }
    bool contains(std::string_view spelling) const {
        return std::ranges::any_of(tokens, [&](const Token& token) { return token.is(spelling); });
    }
};

}  // namespace joist::assembler
