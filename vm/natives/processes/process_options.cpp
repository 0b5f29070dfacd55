#include "vm/natives/processes/process_options.hpp"

#include "vm/assert.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/map.hpp"

namespace joist::natives {
namespace {

template <class Holder>
struct Setting {
    Term name;
    Term Holder::* member;
    bool (*accepts)(Term);
};

constexpr bool is_count(Term term) { return term.is_size(); }

constexpr auto plain_flags = std::to_array<Setting<ProcessSettings>>({
    {"error_handler"_atom, &ProcessSettings::error_handler,
     [](Term value) { return value.is_atom(); }},
    {"min_heap_size"_atom, &ProcessSettings::min_heap_size, is_count},
    {"min_bin_vheap_size"_atom, &ProcessSettings::min_bin_vheap_size, is_count},
    {"fullsweep_after"_atom, &ProcessSettings::fullsweep_after, is_count},
    {"scheduler"_atom, &ProcessSettings::scheduler, is_count},
    // Saving calls is tracing, which is not implemented, so it can only be turned off.
    {"save_calls"_atom, &ProcessSettings::save_calls,
     [](Term value) { return value == Term::small(0); }},
    {"sensitive"_atom, &ProcessSettings::sensitive, is_boolean},
    {"async_dist"_atom, &ProcessSettings::async_dist, is_boolean},
    {"message_queue_data"_atom, &ProcessSettings::message_queue_data,
     [](Term value) { return value == "on_heap"_atom || value == "off_heap"_atom; }},
});

using HeapLimit = ProcessSettings::HeapLimit;
constexpr auto limit_fields = std::to_array<Setting<HeapLimit>>({
    {"size"_atom, &HeapLimit::size, is_count},
    {"kill"_atom, &HeapLimit::kill, is_boolean},
    {"error_logger"_atom, &HeapLimit::error_logger, is_boolean},
    {"include_shared_binaries"_atom, &HeapLimit::include_shared_binaries, is_boolean},
});

// A size, or a map that has one. It is zero, or no less than the least heap of BEAM.
bool read_heap_limit(Term value, HeapLimit& limit) {
    limit = {value.is_map() ? map::get(value, "size"_atom) : value};
    for (const Setting<HeapLimit>& field : limit_fields) {
        const Term given = value.is_map() ? map::get(value, field.name) : Term::none();
        if (given.is_value()) limit.*field.member = given;
        if (!field.accepts(limit.*field.member)) return false;
    }
    return limit.size.size_value() - 1 >= ProcessSettings{}.min_heap_size.size_value() - 1;
}

}  // namespace

bool read_monitor_options(Term list, MonitorOptions& options) {
    return each_of(list, [&options](Term option) {
        if (!option.is_tuple(2)) return false;
        if (option[0] == "tag"_atom) return (options.tag = option[1]).is_value();
        options.alias = option[1] == "explicit_unalias"_atom  ? Alias::lasting
                        : option[1] == "demonitor"_atom       ? Alias::until_demonitor
                        : option[1] == "reply_demonitor"_atom ? Alias::until_either
                                                              : Alias::none;
        return option[0] == "alias"_atom && options.alias != Alias::none;
    });
}

Term ProcessFlags::get(Arena& arena, Term name) const {
    if (name == "priority"_atom) return priority_names[static_cast<std::size_t>(priority)];
    if (name == "max_heap_size"_atom) {
        std::vector<map::Entry> entries;
        for (const auto& field : limit_fields)
            entries.push_back({field.name, settings.max_heap.*field.member});
        return map::from_entries(arena, entries);
    }
    const auto* flag = std::ranges::find(plain_flags, name, &Setting<ProcessSettings>::name);
    return flag != plain_flags.end() ? settings.*flag->member : Term::none();
}

bool ProcessFlags::set(Term name, Term value) {
    if (name == "priority"_atom) {
        const auto* found = std::ranges::find(priority_names, value);
        priority = static_cast<Priority>(found - priority_names.begin());
        return found != priority_names.end();
    }
    if (name == "max_heap_size"_atom) return read_heap_limit(value, settings.max_heap);
    const auto* flag = std::ranges::find(plain_flags, name, &Setting<ProcessSettings>::name);
    if (flag == plain_flags.end() || !flag->accepts(value)) return false;
    settings.*flag->member = value;
    return true;
}

void ProcessFlags::apply_to(Process& process) const {
    JOIST_ASSERT(static_cast<std::size_t>(priority) < priority_names.size());
    process.priority = priority;
    if (settings != process.settings()) process.extension().settings = settings;
}

}  // namespace joist::natives
