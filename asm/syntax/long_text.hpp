// Long text: text over several lines, between two rows of three or more double quotes.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace joist::assembler {

struct LongText {
    enum class Fault : std::uint8_t { none, starts_on_first_line, not_closed, indented_less };

    // The lines between the two rows of quotes, without the indentation of the closing row. All but
    // the last end in their line feed.
    std::vector<std::string_view> lines;
    std::size_t quotes = 0;  // in each row
    std::size_t size = 0;    // in bytes, from the first quote to the last
    Fault fault = Fault::none;
    std::size_t fault_offset = 0;
};

constexpr bool starts_long_text(std::string_view text) { return text.starts_with(R"(""")"); }

// `text` starts with the opening quotes, and may go on past the closing ones.
LongText split_long_text(std::string_view text);

}  // namespace joist::assembler
