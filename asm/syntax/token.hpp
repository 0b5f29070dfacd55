// Tokens, and the statements that they are grouped into.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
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
        format_line,   // the same in a long text, where a backslash is no escape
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

// The index of the first token from `start` on that has this spelling and is outside all brackets,
// or the number of tokens if there is none. `start` must itself be outside all brackets.
inline std::size_t find_outside_brackets(std::span<const Token> tokens, std::string_view spelling,
                                         std::size_t start = 0) {
    std::size_t depth = 0;
    for (std::size_t i = start; i < tokens.size(); ++i) {
        if (depth == 0 && tokens[i].is(spelling)) return i;
        if (tokens[i].kind != Token::Kind::symbol) continue;
        if (tokens[i].opens()) ++depth;
        if (tokens[i].closes() && depth > 0) --depth;
    }
    return tokens.size();
}

struct Statement {
    std::vector<Token> tokens;  // at least one
    bool is_damaged = false;    // a mistake in it has been reported

    const Token& first() const { return tokens.front(); }
    Span span() const { return first().span.through(tokens.back().span); }
    // The tokens from `start` up to `end`, as a statement of their own.
    Statement part(std::size_t start, std::size_t end) const {
        const std::span kept = std::span(tokens).subspan(start, end - start);
        return {{kept.begin(), kept.end()}, is_damaged};
    }
    bool is_only(std::string_view word) const { return tokens.size() == 1 && first().is(word); }
    bool contains(std::string_view spelling) const {
        return std::ranges::any_of(tokens, [&](const Token& token) { return token.is(spelling); });
    }
};

}  // namespace joist::assembler
