#include "vm/native_api/native.hpp"

#include <algorithm>
#include <array>

namespace joist {

bool is_on_shared_state(const Native& native) {
    // These have effects, but only on the calling process.
    constexpr auto process_local = std::to_array<std::string_view>(
        {"apply", "erase", "function_exported", "get", "get_keys", "make_ref", "put"});
    return native.kind == NativeKind::effect &&
           !(native.module == "erlang" && std::ranges::count(process_local, native.name) != 0);
}

}  // namespace joist
