#include "tools/builtin_modules/builtin_modules.hpp"

#include <array>

namespace joist {

std::span<const BuiltinModule> builtin_modules() {
    static constexpr auto all = std::to_array<BuiltinModule>({
#include <builtin_module_sources.inc>
    });
    return all;
}

}  // namespace joist
