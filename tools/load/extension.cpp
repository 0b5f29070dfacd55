#include "tools/load/extension.hpp"

#include <array>

#include "tools/load/natives/natives.hpp"
#include "tools/load/settings/directives.hpp"

namespace joist::load {
namespace {

constexpr auto own_modules = std::to_array<BuiltinModule>({
#include <load_module_sources.inc>
});

}  // namespace

Extension extension() {
    return {.name = "load",
            .natives = all_natives(),
            .modules = own_modules,
            .language = script_language(),
            .is_enabled = false,
            .messages = {.about_native = "is only for load tests",
                         .native_hint = "declare a `.scenario`, and run it with `joist load`",
                         .about_module = "is a load test; run it with `joist load`"}};
}

}  // namespace joist::load
