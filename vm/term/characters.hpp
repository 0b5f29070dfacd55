// Characters, and Latin-1 text, on their way to UTF-8. Any thread may use these.
#pragma once

#include <utf8.h>

#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>

#include "vm/term/term.hpp"

namespace joist {

// Surrogates are not characters.
constexpr bool is_character(std::uint64_t code) {
    return code < 0xd800 || (code > 0xdfff && code <= 0x10ffff);
}
constexpr bool is_character(Term term) { return term.is_size() && is_character(term.size_value()); }

inline void append_utf8(std::string& out, std::uint64_t character) {
    utf8::unchecked::append(static_cast<std::uint32_t>(character), std::back_inserter(out));
}

inline std::string latin1_to_utf8(std::string_view text) {
    std::string converted;
    for (const char byte : text) append_utf8(converted, static_cast<std::uint8_t>(byte));
    return converted;
}

// `text` must be valid UTF-8. Empty if it has a character that Latin-1 lacks.
inline std::optional<std::string> utf8_to_latin1(std::string_view text) {
    std::string converted;
    for (const auto* at = text.begin(); at != text.end();) {
        const std::uint32_t character = utf8::unchecked::next(at);
        if (character > UINT8_MAX) return std::nullopt;
        converted += static_cast<char>(character);
    }
    return converted;
}

inline bool is_utf8(std::string_view text) { return utf8::is_valid(text.begin(), text.end()); }

}  // namespace joist
