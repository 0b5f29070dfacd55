// What a tool, or a program that embeds Joist, adds to the runtime: natives, modules and
// directives. It is plain data, and whatever it points to must outlast the Program that is given
// it.
#pragma once

#include <span>
#include <string_view>

#include "asm/assembler.hpp"
#include "tools/builtin_modules/builtin_modules.hpp"
#include "vm/code/module.hpp"
#include "vm/native_api/native.hpp"

namespace joist {

struct Extension {
    std::string_view name{};
    std::span<const Native* const> natives{};
    // Modules in assembly, which are found before any file, as Joist's built-in ones are.
    std::span<const BuiltinModule> modules{};
    // Adds the extension's directives to the assembler. It may be null.
    void (*extend_assembler)(assembler::Environment&) = nullptr;

    // A VM has the natives only if this is set. The modules that are written for an extension can
    // be assembled and checked without it, and other programs may give the natives' names to
    // functions of their own.
    bool is_enabled = true;
    // Whether a module is written for the extension. Both may be null.
    bool (*is_meant_for_image)(const Image&) = nullptr;
    bool (*is_meant_for_module)(const Module&) = nullptr;

    // What a user is told while the extension is not enabled.
    struct Messages {
        std::string_view about_native = "is not enabled";  // follows the native's name
        std::string_view native_hint{};
        // Follows the file name of a module that is written for the extension and has no main/1.
        std::string_view about_module = "has no main/1";
    } messages{};
};

}  // namespace joist
