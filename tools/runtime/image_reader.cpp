#include "tools/runtime/image_reader.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "asm/outliner.hpp"
#include "loader/beam.hpp"
#include "loader/jbc.hpp"
#include "ports/system/standard_natives.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist {
namespace {

namespace fs = std::filesystem;

enum class FileKind : std::uint8_t { jbc, beam, erlang_source, assembly };

// The magic number decides. Without one the name does, so that a damaged file is reported as what
// it was meant to be.
FileKind kind_of_file(const fs::path& path, std::string_view bytes) {
    if (jbc::has_magic(bytes)) return FileKind::jbc;
    if (beam::has_magic(bytes)) return FileKind::beam;
    const fs::path extension = path.extension();
    if (extension == ".jbc") return FileKind::jbc;
    if (extension == ".beam") return FileKind::beam;
    return extension == ".erl" ? FileKind::erlang_source : FileKind::assembly;
}

assembler::Place whole_file(const fs::path& path) { return {path.string(), 0, 0, 1, {}}; }

// Whatever is not a .jbc file is read as a .beam file.
std::optional<ImageFile> read_and_verify(const ImageReader& reader, const fs::path& path,
                                         FileKind kind, std::string_view bytes, AtomTable& atoms) {
    try {
        Image image = kind == FileKind::jbc ? jbc::read(bytes, atoms)
                                            : beam::read(bytes, atoms, standard_natives());
        auto outcome = verify(image);
        if (auto* verified = std::get_if<VerifiedImage>(&outcome))
            return ImageFile{path, std::move(*verified), {}};
        for (const VerifyError& error : std::get<std::vector<VerifyError>>(outcome))
            reader.report_file_error(path, describe(image, error));
    } catch (const std::runtime_error& error) {
        reader.report_file_error(path, error.what());
    }
    return std::nullopt;
}

}  // namespace

void ImageReader::report_file_error(const fs::path& path, const std::string& message) const {
    report({assembler::Severity::error, whole_file(path), message, {}});
}

bool ImageReader::is_source(const fs::path& path, std::string_view bytes) {
    return kind_of_file(path, bytes) == FileKind::assembly;
}

bool ImageReader::is_beam(const fs::path& path, std::string_view bytes) {
    return kind_of_file(path, bytes) == FileKind::beam;
}

const std::vector<assembler::KnownFunction>& ImageReader::known_natives() const {
    const auto add = [this](std::span<const Native* const> natives, bool are_optional) {
        for (const Native* native : natives) {
            known_natives_.push_back(
                {std::string(native->module), std::string(native->name), native->arity,
                 !are_optional && native->kind == NativeKind::guard, are_optional});
        }
    };
    std::call_once(natives_listed_, [&] {
        std::size_t count = standard_natives().built_in().size();
        for (const Extension& extension : extensions_) count += extension.natives.size();
        known_natives_.reserve(count);
        add(standard_natives().built_in(), false);
        for (const Extension& extension : extensions_) add(extension.natives, true);
    });
    return known_natives_;
}

assembler::Environment ImageReader::assembler_environment(ExportTest is_exported) const {
    return {known_natives(), hooks_.read, std::move(is_exported), languages_of(extensions_)};
}

std::optional<ImageFile> ImageReader::open(const fs::path& path, AtomTable& atoms,
                                           const ExportTest& is_exported) const {
    try {
        return from_bytes(path, read(path), atoms, is_exported);
    } catch (const std::runtime_error& error) {
        report_error(error.what());
    }
    return std::nullopt;
}

std::optional<ImageFile> ImageReader::from_bytes(const fs::path& path, std::string_view bytes,
                                                 AtomTable& atoms,
                                                 const ExportTest& is_exported) const {
    const FileKind kind = kind_of_file(path, bytes);
    if (kind == FileKind::assembly && bytes.starts_with("\177ELF")) {
        report_file_error(
            path, "this is machine code, not a module; an executable is run by its own name");
        return std::nullopt;
    }
    if (kind == FileKind::assembly) return from_source(path, bytes, atoms, is_exported);
    if (kind != FileKind::erlang_source) return read_and_verify(*this, path, kind, bytes, atoms);
    report_file_error(path,
                      "this is Erlang source, which this command does not compile; "
                      "use `erlc`, and give Joist the .beam file");
    return std::nullopt;
}

std::optional<ImageFile> ImageReader::from_source(const fs::path& path, std::string_view text,
                                                  AtomTable& atoms,
                                                  const ExportTest& is_exported) const {
    assembler::Assembled assembled =
        assembler::assemble(text, path, atoms, assembler_environment(is_exported));
    for (const assembler::Diagnostic& diagnostic : assembled.diagnostics) report(diagnostic);
    if (!assembled.image) return std::nullopt;
    return ImageFile{path, std::move(*assembled.image), std::move(assembled.import_uses)};
}

std::optional<ImageFile> ImageReader::from_bytecode(const fs::path& path, std::string_view bytes,
                                                    AtomTable& atoms) const {
    return read_and_verify(*this, path, kind_of_file(path, bytes), bytes, atoms);
}

std::optional<ImageFile> ImageReader::from_jbc(const fs::path& path, std::string_view bytes,
                                               AtomTable& atoms) const {
    return read_and_verify(*this, path, FileKind::jbc, bytes, atoms);
}

std::optional<jbc::Bundle> ImageReader::bundle_from(const fs::path& path,
                                                    std::string_view bytes) const {
    try {
        return jbc::read_bundle(bytes);
    } catch (const jbc::FormatError& error) {
        report_file_error(path, error.what());
    }
    return std::nullopt;
}

std::optional<OutlineFile> ImageReader::outline(const fs::path& path, std::string_view bytes,
                                                AtomTable& atoms) const {
    try {
        std::unique_ptr<Outline> made =
            is_beam(path, bytes) ? beam::read_outline(bytes, atoms, standard_natives())
                                 : assembler::outline(bytes, path, atoms, known_natives());
        auto outcome = verify(made);
        if (auto* verified = std::get_if<VerifiedOutline>(&outcome))
            return OutlineFile{path, std::move(*verified)};
        for (const VerifyError& error : std::get<std::vector<VerifyError>>(outcome))
            report_file_error(path, describe(made->image(), error));
    } catch (const std::runtime_error& error) {
        report_file_error(path, error.what());
    }
    return std::nullopt;
}

assembler::Place place_of_import(const ImageFile& file, std::uint32_t import) {
    const auto use = std::ranges::find(file.import_uses, import, &assembler::ImportUse::import);
    return use != file.import_uses.end() ? use->place : whole_file(file.path);
}

void report_diagnostic(const assembler::Diagnostic& diagnostic) {
    const auto& [severity, place, message, suggestion] = diagnostic;
    if (place.line != 0)
        return write_error(assembler::render(diagnostic, takes_colour(STDERR_FILENO)));
    write_error(fmt::format("{}: {}: {}\n{}{}", place.file.empty() ? "joist" : place.file,
                            severity == assembler::Severity::error ? "error" : "warning", message,
                            suggestion, suggestion.empty() ? "" : "\n"));
}

}  // namespace joist
