// The classes of character that the language tells apart, whatever the locale.
#pragma once

#include <utf8.h>

#include <iterator>
#include <string>
#include <string_view>

namespace joist::assembler {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f'; }
constexpr bool is_name_character(char c) {
    return is_digit(c) || is_lower(c) || is_upper(c) || c == '_';
}

constexpr int highest_base = 36;

// The value of a digit, or highest_base if it is none.
constexpr int digit_value(char c) {
    if (is_digit(c)) return c - '0';
    if (is_lower(c)) return c - 'a' + 10;
    return is_upper(c) ? c - 'A' + 10 : highest_base;
}

constexpr bool is_code_point(std::uint64_t n) { return n < 0xD800 || (n > 0xDFFF && n < 0x110000); }

// Whether a terminal would act on the character instead of showing it. That includes the marks that
// reorder text.
constexpr bool is_control(char32_t c) {
    return c < 0x20 || (c >= 0x7F && c < 0xA0) || (c >= 0x2028 && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069);
}

inline std::string to_utf8(std::u32string_view text) {
    std::string result;
    utf8::unchecked::utf32to8(text.begin(), text.end(), std::back_inserter(result));
    return result;
}

// `text` must be valid UTF-8.
inline std::u32string to_code_points(std::string_view text) {
    std::u32string result;
    utf8::unchecked::utf8to32(text.begin(), text.end(), std::back_inserter(result));
    return result;
}

}  // namespace joist::assembler
