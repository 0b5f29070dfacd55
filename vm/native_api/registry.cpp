#include "vm/native_api/registry.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "vm/assert.hpp"

namespace joist {
namespace {

using NativeKey = std::tuple<std::string_view, std::string_view, std::size_t>;

constexpr auto key_of_native = [](const Native* native) {
    return NativeKey(native->module, native->name, native->arity);
};

const Native* find_in_sorted(const std::vector<const Native*>& natives, const NativeKey& wanted) {
    const auto found = std::ranges::lower_bound(natives, wanted, {}, key_of_native);
    return found != natives.end() && key_of_native(*found) == wanted ? *found : nullptr;
}

}  // namespace

void NativeRegistry::add(std::initializer_list<NativeGroup> groups) {
    JOIST_ASSERT(local_.empty());
    const auto sorted = std::ssize(built_in_);
    groups_.insert(groups_.end(), groups);
    for (const NativeGroup& group : groups) {
        for (const Native& native : group.natives) built_in_.push_back(&native);
    }
    const auto added = built_in_.begin() + sorted;
    std::ranges::sort(added, built_in_.end(), {}, key_of_native);
    std::ranges::inplace_merge(built_in_, added, {}, key_of_native);
    JOIST_ASSERT(std::ranges::adjacent_find(built_in_, {}, key_of_native) == built_in_.end());
}

void NativeRegistry::add_local(const Native& native) {
    JOIST_ASSERT(native.body != nullptr);
    JOIST_ASSERT(find_built_in(native.module, native.name, native.arity) == nullptr);
    // The verifier knows only the guards that every VM has.
    JOIST_ASSERT(native.kind != NativeKind::guard);
    const NativeKey key = key_of_native(&native);
    std::erase_if(local_, [&key](const Native* other) { return key_of_native(other) == key; });
    local_.insert(std::ranges::lower_bound(local_, key, {}, key_of_native), &native);
}

const Native* NativeRegistry::find(std::string_view module, std::string_view name,
                                   std::size_t arity) const {
    const Native* native = find_built_in(module, name, arity);
    return native != nullptr ? native : find_in_sorted(local_, {module, name, arity});
}

const Native* NativeRegistry::find_built_in(std::string_view module, std::string_view name,
                                            std::size_t arity) const {
    return find_in_sorted(built_in_, {module, name, arity});
}

bool is_native_module(std::string_view module) {
    constexpr auto names = std::to_array<std::string_view>(
        {"atomics", "console", "counters", "crypto", "erlang", "erts_internal", "joist",
         "joist_internal", "persistent_term", "zlib"});
    return std::ranges::count(names, module) != 0;
}

}  // namespace joist
