#include "ports/system/standard_natives.hpp"

#include "ports/system/calls.hpp"
#include "vm/natives/core_natives.hpp"

namespace joist {

const NativeRegistry& standard_natives() {
    static const NativeRegistry registry = [] {
        NativeRegistry all = core_natives();
#define JOIST_GROUP(name) system_groups::name(),
        all.add({JOIST_SYSTEM_NATIVE_GROUPS(JOIST_GROUP)});
#undef JOIST_GROUP
        return all;
    }();
    return registry;
}

}  // namespace joist
