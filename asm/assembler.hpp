// The assembler, which turns assembly source into a verified image, and the disassembler. Any
// thread may call them. docs/assembly.md describes the language.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "asm/lower/environment.hpp"
#include "asm/source/diagnostic.hpp"
#include "loader/verifier.hpp"
#include "vm/term/atom_table.hpp"

namespace joist::assembler {

struct Assembled {
    std::optional<VerifiedImage> image;  // empty if there is an error
    std::vector<Diagnostic> diagnostics;
    std::vector<ImportUse> import_uses;
    std::vector<FunUse> fun_uses{};  // only lint() fills this in
};

// `path` names the source in diagnostics, and included files are looked for in its folder. Only its
// file name goes into the image, so that the result does not depend on the working folder.
Assembled assemble(std::string_view source, const std::filesystem::path& path, AtomTable& atoms,
                   const Environment& environment);

struct Linted {
    Assembled assembled;
    std::vector<Diagnostic> warnings;  // besides those of `assembled`; none if that has an error
};

// As assemble(), and then looks for what is valid but probably a mistake, which takes longer.
Linted lint(std::string_view source, const std::filesystem::path& path, AtomTable& atoms,
            const Environment& environment);

// Source that assembles to the same image, source lines included. An attribute that belongs to one
// of the extensions is written with that extension's directive.
std::string disassemble(const Image& image, std::span<const LanguageExtension> extensions = {});

}  // namespace joist::assembler
