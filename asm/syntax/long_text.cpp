#include "asm/syntax/long_text.hpp"

#include <algorithm>

#include "asm/source/characters.hpp"
#include "vm/assert.hpp"

namespace joist::assembler {
namespace {

std::size_t leading_blanks(std::string_view line) {
    return static_cast<std::size_t>(std::ranges::find_if_not(line, is_blank) - line.begin());
}

// With its line feed, if it has one.
std::string_view first_line(std::string_view text) {
    return text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
}

bool is_empty_line(std::string_view line) { return line.substr(leading_blanks(line)) == "\n"; }

void remove_indentation(LongText& result, std::string_view indentation, const char* start) {
    for (std::string_view& line : result.lines) {
        if (line.starts_with(indentation)) {
            line.remove_prefix(indentation.size());
        } else if (is_empty_line(line)) {
            line.remove_prefix(line.size() - 1);
        } else if (result.fault == LongText::Fault::none) {
            result.fault = LongText::Fault::indented_less;
            result.fault_offset = static_cast<std::size_t>(line.data() - start);
        }
    }
    if (!result.lines.empty()) result.lines.back().remove_suffix(1);
}

}  // namespace

LongText split_long_text(std::string_view text) {
    JOIST_ASSERT(starts_long_text(text));
    LongText result;
    result.quotes = std::min(text.find_first_not_of('"'), text.size());
    const std::string_view opening = first_line(text);
    if (!is_empty_line(opening.substr(result.quotes))) {
        result.fault = LongText::Fault::starts_on_first_line;
        return result;
    }
    for (std::size_t at = opening.size(); at < text.size();) {
        const std::string_view line = first_line(text.substr(at));
        const std::size_t blanks = leading_blanks(line);
        if (line.substr(blanks).starts_with(text.substr(0, result.quotes))) {
            result.size = at + blanks + result.quotes;
            remove_indentation(result, line.substr(0, blanks), text.data());
            return result;
        }
        result.lines.push_back(line);
        at += line.size();
    }
    result.fault = LongText::Fault::not_closed;
    return result;
}

}  // namespace joist::assembler
