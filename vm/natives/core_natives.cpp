#include "vm/natives/core_natives.hpp"

#include "vm/natives/groups.hpp"

namespace joist {

const NativeRegistry& core_natives() {
#define JOIST_GROUP(name) natives::groups::name(),
    static const NativeRegistry registry({JOIST_CORE_NATIVE_GROUPS(JOIST_GROUP)});
#undef JOIST_GROUP
    return registry;
}

}  // namespace joist
