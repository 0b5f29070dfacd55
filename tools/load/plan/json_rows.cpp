// The rows of a feeder in JSON, or in JSON Lines.
#include <algorithm>

#include "tools/load/http/json_terms.hpp"
#include "tools/load/plan/rows.hpp"
#include "vm/term/characters.hpp"

namespace joist::load {
namespace {

constexpr std::string_view json_spaces = " \t\r\n";

// Null if the text is one value of JSON.
const char* fault_in_json(std::string_view text) {
    if (!is_utf8(text)) return "this is not UTF-8; save the file as UTF-8";
    LooseArena scratch;
    // The parser takes a zero byte for the end.
    return text.find('\0') == std::string_view::npos && read_json(scratch, text).is_value()
               ? nullptr
               : "the row that starts here is not JSON, or is nested too deeply";
}

// Where the element of an array that starts at `at` ends, if it is well formed.
std::size_t end_of_element(std::string_view text, std::size_t at) {
    bool is_in_string = false;
    for (std::size_t depth = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (c == '"') is_in_string = !is_in_string;
        if (is_in_string && c == '\\') ++at;
        if (is_in_string) continue;
        if (depth == 0 && (c == ',' || c == ']' || c == '}')) return at;
        if (c == '[' || c == '{') ++depth;
        if (c == ']' || c == '}') --depth;
    }
    return text.size();
}

RowError error_at(std::string_view text, std::size_t at, const char* what) {
    std::size_t line = 1;
    for (text = text.substr(0, at); !text.empty();) {
        const char last = take_line(text).back();
        if (last == '\n' || last == '\r') ++line;
    }
    return {line, what};
}

}  // namespace

void read_json_array(std::string_view text, const RowTaker& take) {
    const auto after_spaces = [text](std::size_t from) {
        return std::min(text.find_first_not_of(json_spaces, from), text.size());
    };
    std::size_t at = after_spaces(0);
    if (!text.substr(at).starts_with('[')) {
        throw error_at(text, at,
                       "a .json feeder is one array of rows; name a file with a row on each line "
                       ".jsonl");
    }
    at = after_spaces(at + 1);
    for (bool has_more = !text.substr(at).starts_with(']'); has_more;) {
        const std::size_t end = end_of_element(text, at);
        const std::string_view row = text.substr(at, end - at);
        if (is_blank(row)) throw error_at(text, at, "a row is missing; is there a comma too many?");
        if (const char* fault = fault_in_json(row)) throw error_at(text, at, fault);
        take({std::string(row)});
        has_more = text.substr(end).starts_with(',');
        at = has_more ? after_spaces(end + 1) : end;
    }
    if (!text.substr(at).starts_with(']')) throw error_at(text, at, "the array is never closed");
    if (at = after_spaces(at + 1); at != text.size())
        throw error_at(text, at, "there is more after the end of the array");
}

void read_json_lines(std::string_view text, const RowTaker& take) {
    for (std::size_t line = 1; !text.empty(); ++line) {
        const std::string_view row = take_line(text);
        if (is_blank(row)) continue;
        if (const char* fault = fault_in_json(row)) throw RowError{line, fault};
        take({std::string(row)});
    }
}

}  // namespace joist::load
