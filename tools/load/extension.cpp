#include "tools/load/extension.hpp"

#include <array>

#include "tools/load/natives/natives.hpp"
#include "tools/load/settings/settings.hpp"
#include "tools/load/settings/statuses.hpp"
#include "tools/load/settings/threshold.hpp"

namespace joist::load {
namespace {

constexpr auto own_modules = std::to_array<BuiltinModule>({
#include <load_module_sources.inc>
});

std::string fault_in(const std::function<void()>& reading) {
    try {
        reading();
    } catch (const std::runtime_error& error) {
        return error.what();
    }
    return {};
}

void add_directives(assembler::Environment& environment) {
    environment.judge_settings = [](std::span<const std::pair<std::string, std::string>> pairs) {
        return fault_in([pairs] {
            Settings settings;
            for (const auto& [key, text] : pairs) settings.set(key, text);
        });
    };
    environment.judge_threshold = [](std::string_view rule) {
        return fault_in([rule] { Threshold::parse(rule); });
    };
    environment.judge_statuses = [](std::string_view list) {
        return fault_in([list] { Statuses::parse(list); });
    };
}

}  // namespace

Extension extension() {
    return {
        .name = "load",
        .natives = all_natives(),
        .modules = own_modules,
        .extend_assembler = add_directives,
        .is_enabled = false,
        .is_meant_for_image = [](const Image& image) { return image.load_test.has_value(); },
        .is_meant_for_module = [](const Module& module) { return module.load_test.has_value(); },
        .messages = {.about_native = "is only for load tests",
                     .native_hint = "declare a `.scenario`, and run it with `joist load`",
                     .about_module = "is a load test; run it with `joist load`"}};
}

}  // namespace joist::load
