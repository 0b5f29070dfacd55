// What the text and the HTML report both say. All of it has been through printable(). Any thread
// may use these.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tools/load/metrics/verdict.hpp"

namespace joist::load {

using Row = std::vector<std::string>;
// The first row has the headings. A table with nothing to say has no rows at all.
using Table = std::vector<Row>;

// The columns are `percents`, of which 100 is the maximum.
Table step_table(const Results& results, std::span<const double> percents);
Table timer_table(const Metrics& metrics, std::span<const double> percents);
Table trial_table(const Trials& trials);

// The name of a phase, as it is written in a sentence.
std::string phase_in_words(Phase phase);

// The failures of one step that have one cause.
struct FailureRow {
    std::string step;
    std::string cause;
    std::uint64_t count = 0;
    std::string example;  // empty if there is none
};
// The most frequent come first.
std::vector<FailureRow> failure_rows(const Metrics& metrics);

// What a search for the highest rate came to, in one sentence.
std::string search_outcome(const Trials& trials);

// Each is a label and a line.
std::vector<std::pair<std::string, std::string>> summary_lines(const Results& results);

// The reason and the count, then the stack.
std::vector<std::string> crash_lines(const std::string& place, const Crash& crash);

}  // namespace joist::load
