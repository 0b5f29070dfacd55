// The case and the spaces of ASCII, as protocols and file formats have them. No locale matters, and
// all other bytes stay as they are. Any thread may use these.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace joist {

constexpr char in_lower_case(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
}

inline std::string in_lower_case(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) c = in_lower_case(c);
    return lower;
}

inline std::string in_upper_case(std::string_view text) {
    std::string upper(text);
    for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c & ~0x20) : c;
    return upper;
}

constexpr bool equals_in_any_case(std::string_view one, std::string_view other) {
    return one.size() == other.size() &&
           std::equal(one.begin(), one.end(), other.begin(),
                      [](char a, char b) { return in_lower_case(a) == in_lower_case(b); });
}

// The text without any of `spaces` at either end.
constexpr std::string_view trimmed(std::string_view text, std::string_view spaces = " \t") {
    text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
    return text.substr(0, text.find_last_not_of(spaces) + 1);
}

}  // namespace joist
