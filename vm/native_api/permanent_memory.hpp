// For the natives that add to memory which outlasts their caller, and so raise `system_limit`
// when memory is short. For the thread that owns the context.
#pragma once

#include "vm/host/worker.hpp"
#include "vm/native_api/context.hpp"
#include "vm/proc/process.hpp"

namespace joist::natives {

inline bool may_add_permanent_memory(Context& context) {
    return context.worker().memory_budget().admits_permanent(
        ++context.process().accounting().permanent_additions);
}

}  // namespace joist::natives
