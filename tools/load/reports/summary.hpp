// What the text and the HTML report both say. All of it has been through printable(). Any thread
// may use these.
#pragma once

#include "tools/load/metrics/verdict.hpp"

namespace joist::load {

using Row = std::vector<std::string>;

// The first row has the headings.
std::vector<Row> step_table(const Results& results);

// Each is a label and a line.
std::vector<std::pair<std::string, std::string>> summary_lines(const Results& results);

// The reason and the count, then the stack.
std::vector<std::string> crash_lines(const std::string& place, const Crash& crash);

}  // namespace joist::load
