// The parts of print.hpp that are a matter of spelling: characters, atoms and floats.
#include <utf8.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iterator>
#include <limits>

#include "vm/term/print.hpp"

namespace joist {
namespace {

constexpr auto reserved_words = std::to_array<std::string_view>(
    {"after", "and",   "andalso", "band",   "begin",   "bnot", "bor", "bsl",  "bsr", "bxor",
     "case",  "catch", "cond",    "div",    "else",    "end",  "fun", "if",   "let", "maybe",
     "not",   "of",    "or",      "orelse", "receive", "rem",  "try", "when", "xor"});
static_assert(std::ranges::is_sorted(reserved_words));

// Erlang's letters are those of Latin-1.
bool is_lower(char32_t c) {
    return (c >= 'a' && c <= 'z') || (c >= U'ß' && c <= U'ÿ' && c != U'÷');
}
bool is_upper(char32_t c) {
    return (c >= 'A' && c <= 'Z') || (c >= U'À' && c <= U'Þ' && c != U'×');
}

bool continues_name(char32_t c) {
    return is_lower(c) || is_upper(c) || (c >= '0' && c <= '9') || c == '_' || c == '@';
}

bool is_control(char32_t c) { return c < ' ' || (c >= 0x7f && c < 0xa0); }

// The letter that follows the backslash, or zero.
char escape_letter(char32_t c) {
    switch (c) {
    case '\b': return 'b';
    case '\t': return 't';
    case '\n': return 'n';
    case '\v': return 'v';
    case '\f': return 'f';
    case '\r': return 'r';
    case 0x1b: return 'e';
    case 0x7f: return 'd';
    default: return 0;
    }
}

// `digits` has its point after the first digit when `exponent` is zero.
std::string positional(std::string digits, int exponent) {
    if (exponent < 0) return "0." + std::string(-exponent - 1, '0') + digits;
    const std::size_t whole = static_cast<std::size_t>(exponent) + 1;
    if (digits.size() <= whole) digits.resize(whole + 1, '0');
    digits.insert(whole, 1, '.');
    return digits;
}

}  // namespace

bool is_printable(char32_t c) {
    return c <= 0xff && c != 0x7f && (!is_control(c) || escape_letter(c) != 0);
}

void print_character(std::string& out, char32_t c, char quote) {
    if (!is_control(c)) {
        if (c == '\\' || c == static_cast<char32_t>(quote)) out += '\\';
        utf8::unchecked::append(c, std::back_inserter(out));
        return;
    }
    out += '\\';
    if (const char letter = escape_letter(c); letter != 0) {
        out += letter;
    } else {
        for (const int shift : {6, 3, 0}) out += static_cast<char>('0' + (c >> shift & 7));
    }
}

bool atom_needs_quotes(std::string_view text) {
    const auto* next = text.begin();
    if (text.empty() || !is_lower(utf8::unchecked::next(next))) return true;
    while (next != text.end()) {
        if (!continues_name(utf8::unchecked::next(next))) return true;
    }
    return std::ranges::binary_search(reserved_words, text);
}

void print_quoted(std::string& out, std::string_view text, char quote) {
    out += quote;
    for (const auto* next = text.begin(); next != text.end();) {
        print_character(out, utf8::unchecked::next(next), quote);
    }
    out += quote;
}

void print_atom(std::string& out, std::string_view text) {
    if (atom_needs_quotes(text)) {
        print_quoted(out, text, '\'');
    } else {
        out += text;
    }
}

std::string float_to_text(double value) {
    std::array<char, sizeof "1.2345678901234567e-308"> buffer{};
    const double magnitude = std::abs(value);
    char* end =
        std::to_chars(buffer.begin(), buffer.end(), magnitude, std::chars_format::scientific).ptr;
    char* mark = std::find(buffer.data(), end, 'e');
    int exponent = 0;
    std::from_chars(mark[1] == '+' ? mark + 2 : mark + 1, end, exponent);
    std::string digits(buffer.data(), std::remove(buffer.data(), mark, '.'));

    std::string text = positional(digits, 0) + 'e' + std::to_string(exponent);
    // From here on not every integer is a double, so digits written in full would mislead.
    constexpr auto first_inexact = static_cast<double>(1ULL << std::numeric_limits<double>::digits);
    if (magnitude < first_inexact) {
        std::string plain = positional(std::move(digits), exponent);
        if (plain.size() <= text.size()) text = std::move(plain);
    }
    if (std::signbit(value)) text.insert(0, 1, '-');
    return text;
}

}  // namespace joist
