#include "tools/load/plan/tab_separated.hpp"

#include <algorithm>

namespace joist::load {
namespace {

constexpr std::string_view cell_ends = "\t\r\n";
constexpr std::string_view line_ends = "\r\n";

std::size_t next_of(std::string_view text, std::string_view any, std::size_t from) {
    return std::min(text.find_first_of(any, from), text.size());
}

std::ptrdiff_t tabs_in_line_at(std::string_view text, std::size_t at) {
    const std::size_t start = text.find_last_of(line_ends, at) + 1;
    return std::ranges::count(text.substr(start, next_of(text, line_ends, at) - start), '\t');
}

// Where the cell ends if it is well formed as a quoted one, or else 0.
std::size_t end_of_quoted(std::string_view text, std::size_t start, bool trims) {
    const auto past_spaces = [&](std::size_t at) {
        return trims ? std::min(text.find_first_not_of(' ', at), text.size()) : at;
    };
    std::size_t at = past_spaces(start);
    if (!text.substr(at).starts_with('"')) return 0;
    do {
        at = text.find('"', at + 1);
        if (at == text.npos) return 0;
    } while (text.substr(++at).starts_with('"'));
    at = past_spaces(at);
    return next_of(text, cell_ends, at) == at ? at : 0;
}

// Two stray quotes can look like one quoted cell that spans columns or rows. They are stray if each
// line that they touch has the right number of tabs as it stands.
bool is_whole_rows(std::string_view text, std::size_t start, std::size_t end, std::ptrdiff_t tabs) {
    for (std::size_t at = start; at < end;
         at = text.find_first_not_of(line_ends, next_of(text, line_ends, at))) {
        if (tabs_in_line_at(text, at) != tabs) return false;
    }
    return tabs != 0;
}

}  // namespace

std::string with_strict_quotes(std::string_view text, bool trims) {
    const std::size_t header = text.find_first_not_of(" \t\r\n");
    if (text.find('"') == text.npos) return std::string(text);
    const std::ptrdiff_t tabs = tabs_in_line_at(text, header);
    const std::size_t header_end = next_of(text, line_ends, header);
    std::string strict;
    for (std::size_t start = 0; start < text.size();) {
        std::size_t end = next_of(text, cell_ends, start);
        std::string_view cell = text.substr(start, end - start);
        const std::size_t quoted_end = end_of_quoted(text, start, trims);
        if (quoted_end != 0 && (quoted_end == end || start < header_end ||
                                !is_whole_rows(text, start, quoted_end, tabs))) {
            end = quoted_end;
            strict += text.substr(start, end - start);
        } else if (cell.find('"') == cell.npos) {
            strict += cell;
        } else {
            if (trims) cell = cell.substr(0, cell.find_last_not_of(' ') + 1);
            if (trims) cell.remove_prefix(cell.find_first_not_of(' '));
            strict += '"';
            for (const char c : cell) strict.append(c == '"' ? 2 : 1, c);
            strict += '"';
        }
        strict += text.substr(end, 1);
        start = end + 1;
    }
    return strict;
}

}  // namespace joist::load
