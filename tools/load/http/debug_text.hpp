// How --debug shows what was sent and received. Any thread may use this.
#pragma once

#include <string>
#include <string_view>

namespace joist::load {

// The start of the text, with the mark before each line.
inline std::string with_line_prefix(const char* mark, std::string_view text) {
    constexpr std::size_t most_shown_bytes = 4096;
    std::string lines = mark;
    for (const char c : text.substr(0, most_shown_bytes)) {
        lines += c;
        if (c == '\n') lines += mark;
    }
    if (text.size() > most_shown_bytes)
        lines += "... and " + std::to_string(text.size() - most_shown_bytes) + " bytes more";
    return lines + '\n';
}

}  // namespace joist::load
