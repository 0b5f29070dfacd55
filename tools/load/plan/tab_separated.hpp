// Tab-separated values, as people and programs write them. Any thread may use this.
//
// Most writers give a quote no meaning, but spreadsheets quote a cell as they do in CSV. So a cell
// is read as quoted only if it is well formed as such, and otherwise stands for itself.
#pragma once

#include <string>
#include <string_view>

namespace joist::load {

// The same rows on the same lines, with every cell that has a quote in it quoted as in CSV. With
// `trims`, spaces may stand round a quoted cell.
std::string with_strict_quotes(std::string_view text, bool trims);

}  // namespace joist::load
