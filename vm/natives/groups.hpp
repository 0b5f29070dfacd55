// The list of the files of natives. Each such file ends with a table of its natives, and defines a
// function in the namespace `groups` that returns the table. A new file needs one line here, and
// does not compile without it. Any thread may use these functions.
#pragma once

#include "vm/native_api/registry.hpp"
#include "vm/native_api/work.hpp"

// clang-format off
#define JOIST_CORE_NATIVE_GROUPS(GROUP) \
    /* binaries */ \
    GROUP(binary) \
    GROUP(binary_search) \
    GROUP(bitstrings) \
    GROUP(iodata) \
    /* codecs */ \
    GROUP(checksums) \
    GROUP(external_format) \
    GROUP(packets) \
    GROUP(zlib) \
    /* collections */ \
    GROUP(list_operators) \
    GROUP(list_sorting) \
    GROUP(lists) \
    GROUP(map_iteration) \
    GROUP(maps) \
    GROUP(tuples) \
    /* ets */ \
    GROUP(ets_objects) \
    GROUP(ets_selection) \
    GROUP(ets_tables) \
    GROUP(ets_updates) \
    /* io */ \
    GROUP(console) \
    GROUP(files) \
    GROUP(ports) \
    /* numbers */ \
    GROUP(float_text) \
    GROUP(integer_text) \
    GROUP(math) \
    /* processes */ \
    GROUP(control) \
    GROUP(dictionary) \
    GROUP(names) \
    GROUP(process_flags) \
    GROUP(process_info) \
    GROUP(signals) \
    GROUP(spawning) \
    GROUP(suspending) \
    /* storage */ \
    GROUP(atomics) \
    GROUP(persistent_term) \
    /* system */ \
    GROUP(debugging) \
    GROUP(environment) \
    GROUP(modules) \
    GROUP(scheduler_views) \
    GROUP(schedulers) \
    GROUP(system_info) \
    /* terms */ \
    GROUP(funs) \
    GROUP(identifiers) \
    GROUP(operators) \
    GROUP(type_tests) \
    /* text */ \
    GROUP(atom_text) \
    GROUP(regex) \
    GROUP(unicode) \
    /* time */ \
    GROUP(calendar) \
    GROUP(clocks) \
    GROUP(timers)
// clang-format on

namespace joist::natives::groups {

#define JOIST_GROUP(name) NativeGroup name();
JOIST_CORE_NATIVE_GROUPS(JOIST_GROUP)
#undef JOIST_GROUP

}  // namespace joist::natives::groups
