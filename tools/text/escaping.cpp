#include "tools/text/escaping.hpp"

#include <algorithm>
#include <cctype>

#include "tools/text/printable.hpp"

namespace joist {

// XML cannot hold control characters, U+FFFE or U+FFFF, even as references.
std::string markup_text(std::string_view text, bool keeps_lines) {
    std::string escaped;
    for (const char c : printable(text, keeps_lines)) {
        if (c == '&' || c == '<' || c == '>' || c == '"' || c == '\'') {
            escaped.append("&#").append(std::to_string(int{c})) += ';';
        } else {
            escaped += c;
        }
        if (escaped.ends_with("\uFFFE") || escaped.ends_with("\uFFFF"))
            escaped.replace(escaped.size() - 3, 3, "\uFFFD");
    }
    return escaped;
}

std::string json_string(std::string_view text) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    std::string quoted(1, '"');
    if (std::ranges::all_of(text, is_plain)) {
        quoted += text;
    } else {
        for (const char c : printable(text)) {
            if (c == '"' || c == '\\') quoted += '\\';
            quoted += c;
        }
    }
    quoted += '"';
    return quoted;
}

std::string for_shell(const std::string& word) {
    const auto is_plain = [](unsigned char c) {
        return std::isalnum(c) != 0 ||
               std::string_view("-_./=:,+@%").find(static_cast<char>(c)) != std::string::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
    std::string quoted = "'";
    for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
    return quoted + '\'';
}

}  // namespace joist
