// What the loader does besides loading for `joist check` and the language server: it runs the
// linter on the files that it was given, and counts the warnings about them.
#include <algorithm>
#include <iterator>
#include <utility>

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
    if (!assembled.image->image().erlang)
        std::ranges::move(assembled.fun_uses, std::back_inserter(fun_uses_));
    return ImageFile{path, std::move(*assembled.image), std::move(assembled.import_uses)};
}

// A fun is made without its module, so a missing function is no error until the fun is called.
void ModuleLoader::Batch::warn_of_missing_funs() {
    for (const assembler::FunUse& use : std::exchange(fun_uses_, {})) {
        const Image::Import function{use.module, use.name, use.arity};
        if (loader_.extension_with(function) != nullptr || is_exported(function) ||
            broken_.contains(atom_text(use.module)))
            continue;
        const auto found = known_.find(atom_text(use.module));
        loader_.report_on_given_file(
            {assembler::Severity::warning, use.place,
             "no module exports " + name_of(function) + ", so a call of this fun raises `undef`",
             found != known_.end() ? suggest_export(function, found->second.exports)
                                   : loader_.advice_on_missing()});
    }
}

}  // namespace joist
