#include "tools/load/reports/terminal.hpp"

#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <array>

namespace joist::load {
namespace {

std::size_t width_of(const std::string& text) {
    return static_cast<std::size_t>(utf8::distance(text.begin(), text.end()));
}

}  // namespace

std::string painted(std::string_view text, Colour colour, bool has_colour) {
    constexpr std::array codes{32, 31, 33};
    if (!has_colour) return std::string(text);
    return fmt::format("\x1b[1;{}m{}\x1b[0m", codes[std::size_t(colour)], text);
}

std::string aligned(const Table& table) {
    if (table.empty()) return "";
    std::vector<std::size_t> widths(table.front().size());
    for (const Row& row : table) {
        for (std::size_t i = 0; i < row.size(); ++i)
            widths[i] = std::max(widths[i], width_of(row[i]));
    }
    std::string text;
    for (const Row& row : table) {
        text += "  " + row[0] + std::string(widths[0] - width_of(row[0]), ' ');
        for (std::size_t i = 1; i < row.size(); ++i)
            text += fmt::format("  {:>{}}", row[i], widths[i]);
        text += '\n';
    }
    return text + '\n';
}

}  // namespace joist::load
