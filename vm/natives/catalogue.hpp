// Every native. Each file of natives ends with a table of its own, which is named here.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "vm/natives/native.hpp"

namespace joist {

// Sorted by module, name and arity.
const std::vector<const Native*>& all_natives();

// Null if there is no such native.
const Native* find_native(std::string_view module, std::string_view name, std::size_t arity);

namespace natives {

using Table = std::span<const Native>;

Table atom_text_table();
Table spawning_table();
Table signals_table();
Table names_table();
Table dictionary_table();
Table time_table();
Table control_table();
Table introspection_table();
Table console_table();
Table bitstrings_table();
Table float_text_table();
Table funs_table();
Table identifiers_table();
Table integer_text_table();
Table iodata_table();
Table list_operators_table();
Table lists_table();
Table maps_table();
Table math_table();
Table operators_table();
Table tuples_table();
Table type_tests_table();
Table binary_search_table();
Table binary_table();
Table checksums_table();
Table external_format_table();
Table list_sorting_table();
Table unicode_table();
Table map_iteration_table();

}  // namespace natives

}  // namespace joist
