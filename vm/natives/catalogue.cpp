#include "vm/natives/catalogue.hpp"

#include <algorithm>
#include <tuple>

namespace joist {
namespace {

auto key(const Native* native) {
    return std::tuple(native->module, native->name, std::size_t{native->arity});
}

std::vector<const Native*> gather() {
    const std::initializer_list<natives::Table> tables = {
        natives::atom_text_table(),
        natives::spawning_table(),
        natives::signals_table(),
        natives::names_table(),
        natives::dictionary_table(),
        natives::control_table(),
        natives::ets_tables_table(),
        natives::ets_objects_table(),
        natives::ets_updates_table(),
        natives::ets_selection_table(),
        natives::persistent_term_table(),
        natives::atomics_table(),
        natives::process_flags_table(),
        natives::process_info_table(),
        natives::system_info_table(),
        natives::timers_table(),
        natives::clocks_table(),
        natives::calendar_table(),
        natives::environment_table(),
        natives::modules_table(),
        natives::packets_table(),
        natives::ports_table(),
        natives::files_table(),
        natives::suspending_table(),
        natives::schedulers_table(),
        natives::console_table(),
        natives::bitstrings_table(),
        natives::float_text_table(),
        natives::funs_table(),
        natives::identifiers_table(),
        natives::integer_text_table(),
        natives::iodata_table(),
        natives::list_operators_table(),
        natives::lists_table(),
        natives::maps_table(),
        natives::math_table(),
        natives::operators_table(),
        natives::tuples_table(),
        natives::type_tests_table(),
        natives::binary_search_table(),
        natives::binary_table(),
        natives::checksums_table(),
        natives::external_format_table(),
        natives::list_sorting_table(),
        natives::unicode_table(),
        natives::map_iteration_table(),
        natives::regex_table(),
        natives::zlib_table(),
        natives::crypto_table(),
        natives::debugging_table(),
    };
    std::vector<const Native*> all;
    for (const natives::Table table : tables) {
        for (const Native& native : table) all.push_back(&native);
    }
    std::ranges::sort(all, {}, key);
    return all;
}

}  // namespace

const std::vector<const Native*>& all_natives() {
    static const std::vector<const Native*> all = gather();
    return all;
}

bool is_built_in(std::string_view module) {
    constexpr auto names = std::to_array<std::string_view>(
        {"atomics", "console", "counters", "crypto", "erlang", "erts_internal", "joist_internal",
         "persistent_term", "zlib"});
    return std::ranges::count(names, module) != 0;
}

bool is_on_shared_state(const Native& native) {
    constexpr auto own_affairs = std::to_array<std::string_view>(
        {"apply", "erase", "function_exported", "get", "get_keys", "make_ref", "put"});
    return native.kind == NativeKind::effect &&
           !(native.module == "erlang" && std::ranges::count(own_affairs, native.name) != 0);
}

const Native* find_native(std::string_view module, std::string_view name, std::size_t arity) {
    const auto wanted = std::tuple(module, name, arity);
    const auto found = std::ranges::lower_bound(all_natives(), wanted, {}, key);
    return found != all_natives().end() && key(*found) == wanted ? *found : nullptr;
}

}  // namespace joist
