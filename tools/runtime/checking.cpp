// What the loader does besides loading for `joist check` and the language server: it runs the
// linter on the files that it was given, and counts the warnings about them.
#include "tools/runtime/module_batch.hpp"

namespace joist {

ModuleLoader::Checked ModuleLoader::check_files() {
    is_checking_ = true;
    const bool is_valid = load_files().has_value();
    return {is_valid, warnings_.size()};
}

void ModuleLoader::report_on_given_file(const assembler::Diagnostic& diagnostic) {
    const assembler::Place& place = diagnostic.place;
    const std::filesystem::path file = std::filesystem::path(place.file).lexically_normal();
    if (diagnostic.severity == assembler::Severity::error ||
        warnings_.emplace(file, place.line, place.column, diagnostic.message).second) {
        reader_.report(diagnostic);
    }
}

std::optional<ImageFile> ModuleLoader::Batch::lint(const std::filesystem::path& path,
                                                   std::string_view source) {
    auto [assembled, warnings] = assembler::lint(
        source, path, loader_.atoms_, loader_.reader_.assembler_environment(export_test()));
    for (const assembler::Diagnostic& found : assembled.diagnostics)
        loader_.report_on_given_file(found);
    for (const assembler::Diagnostic& found : warnings) loader_.report_on_given_file(found);
    if (!assembled.image) return std::nullopt;
    return ImageFile{path, std::move(*assembled.image), std::move(assembled.import_uses)};
}

}  // namespace joist
