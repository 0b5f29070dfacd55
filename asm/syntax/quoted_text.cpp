#include "asm/syntax/quoted_text.hpp"

#include <fmt/core.h>

#include <array>

#include "asm/source/characters.hpp"
#include "asm/source/reporter.hpp"
#include "asm/syntax/long_text.hpp"

namespace joist::assembler {
namespace {

constexpr std::string_view escape_letters = "bdefnrstv\\'\"";
constexpr std::string_view escape_values = "\b\x7F\x1B\f\n\r \t\v\\'\"";

// Takes up to `most` digits from the front of `rest`, and says how many there were.
std::size_t take_digits(std::string_view& rest, int base, std::size_t most, std::uint64_t& value) {
    std::size_t count = 0;
    for (; count < most && !rest.empty() && digit_value(rest[0]) < base; ++count) {
        value = value * static_cast<unsigned>(base) + static_cast<unsigned>(digit_value(rest[0]));
        rest.remove_prefix(1);
    }
    return count;
}

bool take(std::string_view& rest, char c) {
    if (!rest.starts_with(c)) return false;
    rest.remove_prefix(1);
    return true;
}

// `rest` starts after the backslash, which is at `span`.
char32_t take_escape(std::string_view& rest, Span span) {
    std::uint64_t value = 0;
    if (take_digits(rest, 8, 3, value) > 0) return static_cast<char32_t>(value);
    if (take(rest, 'x')) {
        const bool complete = take(rest, '{')
                                  ? take_digits(rest, 16, 8, value) > 0 && take(rest, '}')
                                  : take_digits(rest, 16, 2, value) == 2;
        if (!complete)
            throw SourceError(span, "`\\x` takes two hex digits, or any number in braces");
        if (!is_code_point(value))
            throw SourceError(span, "this escape is not a Unicode character");
        return static_cast<char32_t>(value);
    }
    if (rest.size() >= 2 && rest[0] == '^' && (is_lower(rest[1]) || is_upper(rest[1]))) {
        value = static_cast<unsigned char>(rest[1]) % 32;
        rest.remove_prefix(2);
        return static_cast<char32_t>(value);
    }
    const std::size_t index = rest.empty() ? std::string_view::npos : escape_letters.find(rest[0]);
    if (index == std::string_view::npos) {
        throw SourceError(span, "unknown escape",
                          rest.starts_with('u') ? "a code point is written `\\x{20AC}`"
                                                : "a backslash is written `\\\\`");
    }
    rest.remove_prefix(1);
    return static_cast<char32_t>(escape_values[index]);
}

std::string_view inside(const Token& token) {
    const std::string_view text = token.text;
    switch (token.kind) {
    case Token::Kind::character: return text.substr(1);
    case Token::Kind::char_list: return text.substr(2, text.size() - 3);
    case Token::Kind::text:
    case Token::Kind::quoted_atom: return text.substr(1, text.size() - 2);
    default: return text;
    }
}

}  // namespace

std::string token_text(const Token& token) {
    std::string result;
    const std::string_view quoted = token.text.substr(token.kind == Token::Kind::char_list ? 1 : 0);
    const bool is_in_format =
        token.kind == Token::Kind::format_text || token.kind == Token::Kind::format_line;
    if (!is_in_format && starts_long_text(quoted)) {
        for (const std::string_view line : split_long_text(quoted).lines) result += line;
        return result;
    }
    std::string_view rest = inside(token);
    while (!rest.empty()) {
        const char c = rest[0];
        Span span = token.span;
        span.offset += static_cast<std::uint32_t>(rest.data() - token.text.data());
        span.size = 2;
        rest.remove_prefix(1);
        if (c == '\\' && token.kind != Token::Kind::format_line) {
            utf8::unchecked::append(take_escape(rest, span), std::back_inserter(result));
            continue;
        }
        if (is_in_format && (c == '{' || c == '}')) take(rest, c);
        result += c;
    }
    return result;
}

std::string in_quotes(std::string_view text, char quote) {
    std::string result(1, quote);
    for (const char32_t c : to_code_points(text)) {
        if (c != static_cast<char32_t>(quote) && c != '\\' && !is_control(c)) {
            utf8::unchecked::append(c, std::back_inserter(result));
            continue;
        }
        const std::size_t index =
            c < 0x80 ? escape_values.find(static_cast<char>(c)) : std::string_view::npos;
        result += index == std::string_view::npos
                      ? fmt::format("\\x{{{:X}}}", static_cast<std::uint32_t>(c))
                      : fmt::format("\\{}", escape_letters[index]);
    }
    return result + quote;
}

std::string atom_spelling(std::string_view text) {
    constexpr auto keywords = std::to_array<std::string_view>({"else", "end", "fun", "self"});
    const bool bare = !text.empty() && is_lower(text[0]) &&
                      std::ranges::all_of(text, is_name_character) &&
                      std::ranges::find(keywords, text) == keywords.end();
    return bare ? std::string(text) : in_quotes(text, '\'');
}

}  // namespace joist::assembler
