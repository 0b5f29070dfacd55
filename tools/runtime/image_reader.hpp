// From a file (source, .jbc or .beam) to a verified image. Whatever is wrong goes to the
// hooks, and so by default to standard error. Any thread may use a reader.
#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <vector>

#include "asm/assembler.hpp"
#include "loader/bundle.hpp"
#include "loader/outline.hpp"
#include "tools/runtime/extension.hpp"
#include "tools/runtime/reader_hooks.hpp"

namespace joist {

struct ImageFile {
    std::filesystem::path path;
    VerifiedImage verified;
    std::vector<assembler::ImportUse> import_uses;  // for source only
};

// A module whose functions are to be linked as they are first called.
struct OutlineFile {
    std::filesystem::path path;
    VerifiedOutline verified;
};

// Tells the assembler whether another module exports a function.
using ExportTest = decltype(assembler::Environment::is_exported);

// The ExportTest for a module whose imports are checked in some other way.
inline bool exports_anything(Term /*module*/, Term /*name*/, std::uint32_t /*arity*/) {
    return true;
}

class ImageReader {
public:
    explicit ImageReader(std::vector<Extension> extensions = {}, ReaderHooks hooks = {})
        : extensions_(std::move(extensions)), hooks_(std::move(hooks)) {}

    const std::vector<Extension>& extensions() const { return extensions_; }

    // These go through the hooks. The message of report_error() must name its files.
    std::string read(const std::filesystem::path& path) const { return hooks_.read(path); }
    void report(const assembler::Diagnostic& diagnostic) const { hooks_.report(diagnostic); }
    void report_error(const std::string& message) const { report_file_error({}, message); }
    void report_file_error(const std::filesystem::path& path, const std::string& message) const;

    // Whether from_bytes() would assemble the file.
    static bool is_source(const std::filesystem::path& path, std::string_view bytes);
    // Whether from_bytes() would import it as compiled Erlang.
    static bool is_beam(const std::filesystem::path& path, std::string_view bytes);

    // The natives, the extensions' directives, and the files of the hooks. The result must not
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
    std::optional<ImageFile> from_bytecode(const std::filesystem::path& path,
                                           std::string_view bytes, AtomTable& atoms) const;
    // The bytes are those of a module of the bundle that `path` names.
    std::optional<ImageFile> from_jbc(const std::filesystem::path& path, std::string_view bytes,
                                      AtomTable& atoms) const;
    std::optional<jbc::Bundle> bundle_from(const std::filesystem::path& path,
                                           std::string_view bytes) const;
    // The bytes are those of a .beam file, or the source of one of Joist's own modules. The result
    // must not be used once the reader is gone.
    std::optional<OutlineFile> outline(const std::filesystem::path& path, std::string_view bytes,
                                       AtomTable& atoms) const;

private:
    const std::vector<assembler::KnownFunction>& known_natives() const;

    std::vector<Extension> extensions_;
    ReaderHooks hooks_;
    // They are listed when the first module is assembled, which some programs never need.
    mutable std::once_flag natives_listed_;
    mutable std::vector<assembler::KnownFunction> known_natives_;
};

// Where the file first uses the import. For bytecode, that is the file as a whole.
assembler::Place place_of_import(const ImageFile& file, std::uint32_t import);

}  // namespace joist
