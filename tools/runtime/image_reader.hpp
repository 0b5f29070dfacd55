// From a file (source, .jbc or .beam) to a verified image. Whatever is wrong goes to standard
// error. Any thread may use a reader.
#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <vector>

#include "asm/assembler.hpp"
#include "loader/bundle.hpp"
#include "tools/runtime/extension.hpp"

namespace joist {

struct ImageFile {
    std::filesystem::path path;
    VerifiedImage verified;
    std::vector<assembler::ImportUse> import_uses;  // for source only
};

// Tells the assembler whether another module exports a function.
using ExportTest = decltype(assembler::Environment::is_exported);

class ImageReader {
public:
    explicit ImageReader(std::vector<Extension> extensions = {})
        : extensions_(std::move(extensions)) {}

    const std::vector<Extension>& extensions() const { return extensions_; }

    // The natives, the extensions' directives, and the real file system. The result must not
    // outlast the reader.
    assembler::Environment assembler_environment(ExportTest is_exported = {}) const;

    // Each of these gives nothing after an error. The first two take a module of any kind.
    std::optional<ImageFile> open(const std::filesystem::path& path, AtomTable& atoms,
                                  const ExportTest& is_exported = {}) const;
    std::optional<ImageFile> from_bytes(const std::filesystem::path& path, std::string_view bytes,
                                        AtomTable& atoms, const ExportTest& is_exported) const;
    std::optional<ImageFile> from_source(const std::filesystem::path& path, std::string_view text,
                                         AtomTable& atoms, const ExportTest& is_exported) const;
    // The bytes are those of a .jbc or a .beam file.
    static std::optional<ImageFile> from_bytecode(const std::filesystem::path& path,
                                                  std::string_view bytes, AtomTable& atoms);
    // The bytes are those of a module of the bundle that `path` names.
    static std::optional<ImageFile> from_jbc(const std::filesystem::path& path,
                                             std::string_view bytes, AtomTable& atoms);
    static std::optional<jbc::Bundle> bundle_from(const std::filesystem::path& path,
                                                  std::string_view bytes);

private:
    const std::vector<assembler::KnownFunction>& known_natives() const;

    std::vector<Extension> extensions_;
    // They are listed when the first module is assembled, which some programs never need.
    mutable std::once_flag natives_listed_;
    mutable std::vector<assembler::KnownFunction> known_natives_;
};

// Reports on an import, at the place where the file first uses it.
void report_import(const ImageFile& file, std::uint32_t import, assembler::Severity severity,
                   const std::string& message, const std::string& suggestion);

void report_diagnostic(const assembler::Diagnostic& diagnostic);

}  // namespace joist
