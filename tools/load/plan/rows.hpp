// Splits the file of a feeder into rows. Any thread may use these.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace joist::load {

// What these functions throw.
struct RowError {
    std::size_t line;
    std::string what;
};

using Row = std::vector<std::string>;
using RowTaker = std::function<void(const Row&)>;

// For CSV and its like. Gives the names of the columns, which are those of the first row unless
// `columns` has some.
Row read_table_rows(std::string_view text, const Row& columns, bool is_named_tsv,
                    const RowTaker& take);

// A row of these is one value, the text of some JSON. It is an element of one array, or a line.
void read_json_array(std::string_view text, const RowTaker& take);
void read_json_lines(std::string_view text, const RowTaker& take);

// Takes the first line, with its ending of any kind.
std::string_view take_line(std::string_view& text);
bool is_blank(std::string_view text);

}  // namespace joist::load
