// What a tool, or a program that embeds Joist, adds to the runtime: natives, modules and
// directives. It is plain data, and whatever it points to must outlast the Program that is given
// it.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "asm/lower/extension.hpp"
#include "tools/builtin_modules/builtin_modules.hpp"
#include "vm/code/module.hpp"
#include "vm/native_api/native.hpp"

namespace joist {

struct Extension {
    std::string_view name{};
    std::span<const Native* const> natives{};
    // Modules in assembly, which are found before any file, as Joist's built-in ones are.
    std::span<const BuiltinModule> modules{};
    // What it adds to the assembly language, if anything.
    std::optional<assembler::LanguageExtension> language{};

    // A VM has the natives only if this is set. The modules that are written for an extension can
    // be assembled and checked without it, and other programs may give the natives' names to
    // functions of their own.
    bool is_enabled = true;

    // What a user is told while the extension is not enabled.
    struct Messages {
        std::string_view about_native = "is not enabled";  // follows the native's name
        std::string_view native_hint{};
        // Follows the file name of a module that is written for the extension and has no main/1.
        std::string_view about_module = "has no main/1";
    } messages{};

    // Whether an Image or a Module is written for the extension: it then has the attribute that the
    // extension's directives set.
    bool is_meant_for(const auto& module) const {
        return language && module.attributes.contains(language->attribute);
    }
};

inline std::vector<assembler::LanguageExtension> languages_of(
    std::span<const Extension> extensions) {
    std::vector<assembler::LanguageExtension> languages;
    for (const Extension& extension : extensions) {
        if (extension.language) languages.push_back(*extension.language);
    }
    return languages;
}

}  // namespace joist
