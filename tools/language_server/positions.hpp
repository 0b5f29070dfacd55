// Places in a text, as the protocol counts them. These are plain values, for any thread.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "asm/source/diagnostic.hpp"

namespace joist::lsp {

struct Position {
    std::uint32_t line = 0;       // from 0. A line ends in LF, CRLF or CR
    std::uint32_t character = 0;  // from 0, in code units of UTF-16

    auto operator<=>(const Position&) const = default;
};

struct Range {
    Position start;
    Position end;  // the first that is not in the range

    auto operator<=>(const Range&) const = default;
};

struct Location {
    std::string uri;
    Range range;
};

// The offset in bytes. A position past the end of its line stands for that end, one past the last
// line for the end of the text, and one inside a character for the start of that character.
std::size_t offset_in(std::string_view text, Position position);

// Where a text ends that starts at `start`. Its lines must end in LF alone.
Position position_after(std::string_view text, Position start = {});

// The place must have a line.
Range range_of(const assembler::Place& place);

}  // namespace joist::lsp
