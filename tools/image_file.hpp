// From a file (source, .jbc or .beam) to a verified image. Whatever is wrong goes to standard
// error.
#pragma once

#include <filesystem>
#include <optional>

#include "asm/assembler.hpp"

namespace joist {

struct ImageFile {
    std::filesystem::path path;
    VerifiedImage verified;
    std::vector<assembler::ImportUse> import_uses;  // for source only
};

using ExportTest = decltype(assembler::Environment::is_exported);

// The natives, and the real file system.
assembler::Environment assembler_environment(ExportTest is_exported = {});

std::optional<ImageFile> open_image(const std::filesystem::path& path, AtomTable& atoms,
                                    const ExportTest& is_exported);
// Of a .jbc or a .beam file.
std::optional<ImageFile> open_bytecode(const std::filesystem::path& path, std::string_view bytes,
                                       AtomTable& atoms);
std::optional<ImageFile> open_source(const std::filesystem::path& path, std::string_view text,
                                     AtomTable& atoms, const ExportTest& is_exported);

// Reports on an import, at the place where the file first uses it.
void report_import(const ImageFile& file, std::uint32_t import, assembler::Severity severity,
                   const std::string& message, const std::string& suggestion);

// `joist: error: message`
void report_error(std::string_view message);
void report_diagnostic(const assembler::Diagnostic& diagnostic);

}  // namespace joist
