#include "asm/spacing.hpp"

#include "vm/assert.hpp"

namespace joist::assembler {
namespace {

bool is_named_value(const Token& token) {
    return token.kind == Token::Kind::name || token.kind == Token::Kind::defined_name;
}

// Whether two symbols might read as a longer one if they touched, as `:` and `=` would.
bool might_fuse(const Token& left, const Token& right) {
    return left.kind == Token::Kind::symbol && right.kind == Token::Kind::symbol &&
           left.text.find_first_not_of("=/:-<>!") == std::string_view::npos && !left.opens() &&
           !left.closes() && right.text.find_first_of("=>:/") == 0;
}

// Whether that token is the sign of a number, and not a mistaken operator.
bool is_sign(std::span<const Token> tokens, std::size_t index) {
    if (!tokens[index].is("-") && !tokens[index].is("+")) return false;
    if (tokens[index + 1].kind != Token::Kind::number) return false;
    if (index == 0) return true;
    const Token& before = tokens[index - 1];
    return !is_named_value(before) && before.kind != Token::Kind::number && !before.closes();
}

// Whether that token is the `-` of a segment's layout, as in `little-signed`.
bool is_hyphen(std::span<const Token> tokens, std::size_t index) {
    return tokens[index].is("-") && index + 1 < tokens.size() &&
           tokens[index + 1].kind == Token::Kind::word;
}

// Whether that `(` is the empty list of operands in `D = tuple ()`.
bool opens_no_operands(std::span<const Token> tokens, std::size_t index) {
    return index >= 2 && tokens[index - 2].is("=") && !tokens[index - 1].is("self") &&
           index + 1 < tokens.size() && tokens[index + 1].is(")");
}

}  // namespace

bool has_space_before(std::span<const Token> tokens, std::size_t index) {
    JOIST_ASSERT(index > 0 && index < tokens.size());
    const Token& left = tokens[index - 1];
    const Token& right = tokens[index];
    if (might_fuse(left, right)) return true;
    if (left.opens() || right.closes() || right.is(",")) return false;
    if (left.is(",")) return true;
    if (left.is(":") || right.is(":") || left.is("/") || right.is("/") || left.is("^"))
        return false;
    if (is_sign(tokens, index - 1) || is_hyphen(tokens, index - 1) || is_hyphen(tokens, index)) {
        return false;
    }
    if (right.is("(")) {
        return !(left.is_atom() || is_named_value(left)) || opens_no_operands(tokens, index);
    }
    if (right.is("#")) return !is_named_value(left) && !left.is("}");
    return !left.is("#") || !right.is("{");
}

}  // namespace joist::assembler
