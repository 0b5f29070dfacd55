// The exports that one thread has looked up lately, which spares a call by name the code table's
// lock. Only that thread touches it. It never goes stale, since an Export is never freed.
#pragma once

#include <array>

#include "vm/code/code_table.hpp"

namespace joist {

class ExportCache {
public:
    // Gives the cached export, or else what `look_up` gives, which may be null.
    const Export* find(Term module, Term name, std::size_t arity, auto look_up) {
        const std::uint64_t mixed = (module.bits() + name.bits() * 3 + arity) * 0x9e3779b97f4a7c15;
        const Export*& cached = entries_[(mixed >> 40) % entries_.size()];
        if (cached != nullptr && cached->module == module && cached->name == name &&
            cached->arity == arity) [[likely]] {
            return cached;
        }
        const Export* found = look_up();
        if (found != nullptr) cached = found;
        return found;
    }

private:
    std::array<const Export*, 256> entries_{};
};

}  // namespace joist
