// Text for one cell of a table in Markdown. Any thread may use it.
#pragma once

#include <string>
#include <string_view>

namespace joist {

// A bar would end the cell, even inside code.
inline std::string table_cell(std::string_view text) {
    std::string escaped;
    for (const char c : text) {
        if (c == '|') escaped += '\\';
        escaped += c;
    }
    return escaped;
}

}  // namespace joist
