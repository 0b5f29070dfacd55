// The natives of a VM, by module, name and arity. One thread fills a registry before the VM starts,
// and then any thread may read it. It holds only pointers, so each native must outlive its use.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "vm/native_api/native.hpp"

namespace joist {

// The table of natives that a source file ends with.
struct NativeGroup {
    // The heading under which docs/natives.md lists those that are in the module `erlang`.
    std::string_view subject;
    std::span<const Native> natives;
};

class NativeRegistry {
public:
    NativeRegistry() = default;
    explicit NativeRegistry(std::initializer_list<NativeGroup> groups) { add(groups); }

    // Adds built-in natives. None may be there already.
    void add(std::initializer_list<NativeGroup> groups);
    // Adds a native that only this VM has, such as one from a plug-in. It replaces an earlier
    // local one of that name and arity, but must not have those of a built-in native. It is called
    // like any other, but erlang:is_builtin/3 and module_info/1 do not report it.
    void add_local(const Native& native);

    // Each gives null if there is no such native.
    const Native* find(std::string_view module, std::string_view name, std::size_t arity) const;
    const Native* find(Term module, Term name, std::size_t arity) const {
        return find(atom_text(module), atom_text(name), arity);
    }
    const Native* find_built_in(std::string_view module, std::string_view name,
                                std::size_t arity) const;

    // Sorted by module, name and arity.
    const std::vector<const Native*>& built_in() const { return built_in_; }
    // The built-in natives again, as they were added.
    std::span<const NativeGroup> groups() const { return groups_; }

private:
    std::vector<NativeGroup> groups_;
    std::vector<const Native*> built_in_;
    std::vector<const Native*> local_;  // sorted in the same way
};

// Whether the module consists of natives alone, so that no file is ever sought for it.
bool is_native_module(std::string_view module);

}  // namespace joist
