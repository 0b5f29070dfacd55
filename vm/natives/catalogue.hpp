// Every native. Each file of natives ends with a table of its own, which is named here.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "vm/native_api/work.hpp"

namespace joist {

// Sorted by module, name and arity.
const std::vector<const Native*>& all_natives();

// Null if there is no such native.
const Native* find_native(std::string_view module, std::string_view name, std::size_t arity);

// Whether the natives are the whole of the module, so that no file is ever sought for it.
bool is_built_in(std::string_view module);

// Whether its effect or its result can depend on when other processes run.
bool is_on_shared_state(const Native& native);

namespace natives {

using Table = std::span<const Native>;

Table atom_text_table();
Table spawning_table();
Table signals_table();
Table names_table();
Table dictionary_table();

Table control_table();
Table ets_tables_table();
Table ets_objects_table();
Table ets_updates_table();
Table ets_selection_table();
Table persistent_term_table();
Table atomics_table();
Table process_flags_table();
Table process_info_table();
Table system_info_table();
Table timers_table();
Table clocks_table();
Table calendar_table();
Table environment_table();
Table modules_table();
Table packets_table();
Table ports_table();
Table files_table();
Table suspending_table();
Table schedulers_table();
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
Table regex_table();
Table zlib_table();
Table crypto_table();
Table debugging_table();

}  // namespace natives

}  // namespace joist
