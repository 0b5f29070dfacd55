// What the assembler is told of the world outside a module's source, and what it reports back about
// the module's imports. The assembler only reads an Environment, so threads may share one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "asm/lower/extension.hpp"
#include "asm/source/diagnostic.hpp"
#include "vm/term/term.hpp"

namespace joist::assembler {

// A function that a program may import.
struct KnownFunction {
    std::string module;
    std::string name;
    std::uint32_t arity = 0;
    bool is_guard = false;     // a native that the `guard` instruction may apply
    bool is_optional = false;  // not every VM has it, so its uses are noted as ImportUse
};

struct Environment {
    // If a module has natives in this list, importing any other function of it is an error, unless
    // `is_exported` finds that function.
    std::span<const KnownFunction> natives;
    // Reads a file for `.include`. Throws std::runtime_error, with the cause, if it cannot.
    std::function<std::string(const std::filesystem::path&)> read_file;
    // Whether the module's file, such as one of OTP's, exports the function. May be null.
    std::function<bool(Term module, Term name, std::uint32_t arity)> is_exported{};
    // What tools have added to the language.
    std::vector<LanguageExtension> extensions{};
};

// Where an import of a module without natives is first used, for the error if it is never found.
struct ImportUse {
    std::uint32_t import = 0;  // an index into Image::imports
    Place place;
};

// A term `fun m:f/1`, which is a constant and not an import.
struct FunUse {
    Term module;
    Term name;
    std::uint32_t arity = 0;
    Place place;
};

}  // namespace joist::assembler
