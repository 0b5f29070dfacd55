// Making a resource in a native, on a scheduler or on a dirty thread.
#pragma once

#include "vm/host/worker.hpp"
#include "vm/native_api/context.hpp"
#include "vm/store/shared_state.hpp"
#include "vm/term/resource.hpp"

namespace joist {

// A dirty thread has no scheduler to number its references, so these are numbered from a range
// that no scheduler reaches.
inline Term new_resource(Context& context, std::unique_ptr<Resource> object, std::size_t bytes) {
    constexpr std::uint64_t first_id = std::uint64_t{1} << 60;
    const auto count = static_cast<std::uint64_t>(++context.worker().shared().last_unique_integer);
    return Resource::adopt(context.heap(), ReferenceId{first_id + count}, std::move(object), bytes);
}

}  // namespace joist
