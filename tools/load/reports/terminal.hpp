// Tables and colours for the reports that go to a terminal. Any thread may use these.
#pragma once

#include <string>
#include <string_view>

#include "tools/load/reports/summary.hpp"

namespace joist::load {

enum class Colour : std::uint8_t { green, red, yellow };

std::string painted(std::string_view text, Colour colour, bool has_colour);

// The first column is aligned to the left, and the others to the right. An empty line follows a
// table that has rows.
std::string aligned(const Table& table);

}  // namespace joist::load
