#include "tools/text/escaping.hpp"

#include <algorithm>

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

}  // namespace joist
