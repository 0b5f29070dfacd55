#include "tools/language_server/workspace.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "tools/language_server/uri.hpp"
#include "tools/text/byte_order_mark.hpp"

namespace joist::lsp {
namespace {

namespace fs = std::filesystem;

// A folder with more sources than this is searched only in part. docs/limits.md says so.
constexpr std::size_t max_sources_in_folder = 2000;

fs::path path_for_document(const std::string& uri) {
    const std::optional<fs::path> path = path_of_uri(uri);
    return path ? path->lexically_normal() : fs::path("/dev/null") / percent_encoded(uri);
}

bool has_byte_order_mark(const Document& document) {
    return without_byte_order_mark(document.text).size() != document.text.size();
}

}  // namespace

Position Document::from_editor(Position position) const {
    if (position.line == 0 && position.character != 0 && has_byte_order_mark(*this))
        --position.character;
    return position;
}

Position Document::to_editor(Position position) const {
    if (position.line == 0 && has_byte_order_mark(*this)) ++position.character;
    return position;
}

fs::path identity_of(const fs::path& path) {
    std::error_code error;
    const fs::path resolved = fs::weakly_canonical(path, error);
    return error ? path.lexically_normal() : resolved;
}

Workspace::Workspace(ProgramSources sources)
    : sources_(std::move(sources)), languages_(languages_of(sources_.extensions)) {
    for (fs::path& folder : sources_.libraries) folder = fs::absolute(folder);
    if (sources_.otp) sources_.otp = fs::absolute(*sources_.otp);
}

Document& Workspace::open(const std::string& uri, std::int32_t version, std::string text) {
    const fs::path path = path_for_document(uri);
    return open_[path] = {uri, path, identity_of(path), std::move(text), version};
}

Document* Workspace::find(const std::string& uri) {
    const auto found = open_.find(path_for_document(uri));
    return found != open_.end() ? &found->second : nullptr;
}

Document Workspace::document(const std::string& uri) {
    if (const Document* found = find(uri)) return *found;
    const std::optional<fs::path> path = path_of_uri(uri);
    if (!path) throw std::runtime_error(uri + " is not open, and is no file");
    std::string text = read(*path);
    // An editor that opens the file will not show the mark.
    text = std::string(without_byte_order_mark(text));
    return {uri, *path, identity_of(*path), std::move(text), std::nullopt};
}

const Document* Workspace::open_at(const fs::path& path) const {
    if (const auto found = open_.find(path); found != open_.end()) return &found->second;
    const fs::path identity = identity_of(path);
    for (const auto& entry : open_) {
        if (entry.second.identity == identity) return &entry.second;
    }
    return nullptr;
}

std::string Workspace::read(const fs::path& path) const {
    if (const Document* found = open_at(path)) return found->text;
    std::error_code ignored;
    const fs::file_status status = fs::status(path, ignored);
    if (fs::exists(status) && !fs::is_regular_file(status))
        throw std::runtime_error("cannot read " + path.string() + ": it is not a regular file");
    return sources_.hooks.read(path);
}

assembler::LexedFiles Workspace::lex_with_includes(const fs::path& path) const {
    try {
        return assembler::lex_with_includes(path, read(path),
                                            [this](const fs::path& file) { return read(file); });
    } catch (const std::runtime_error&) {
        return {};
    }
}

std::vector<fs::path> Workspace::sources_in(const fs::path& folder) {
    std::vector<fs::path> files;
    std::error_code error;
    for (fs::directory_iterator at(folder, error);
         !error && at != fs::directory_iterator() && files.size() < max_sources_in_folder;
         at.increment(error)) {
        if (at->path().extension() == ".jasm") files.push_back(at->path());
    }
    std::sort(files.begin(), files.end());
    return files;
}

bool Workspace::is_module_including(const fs::path& module, const Document& fragment) const {
    try {
        if (read(module).find(".include") == std::string::npos) return false;
    } catch (const std::runtime_error&) {
        return false;
    }
    const assembler::LexedFiles files = lex_with_includes(module);
    if (files.empty() || files.front()->is_fragment()) return false;
    return std::any_of(files.begin() + 1, files.end(), [&fragment](const auto& file) {
        return identity_of(file->path()) == fragment.identity;
    });
}

std::optional<fs::path> Workspace::includer_of(const Document& fragment) const {
    for (const auto& entry : open_) {
        if (is_module_including(entry.first, fragment)) return entry.first;
    }
    const fs::path own = fragment.path.parent_path();
    for (const fs::path& folder : {own, own.parent_path()}) {
        for (const fs::path& file : sources_in(folder)) {
            if (is_module_including(file, fragment)) return file;
        }
    }
    return std::nullopt;
}

ProgramSources Workspace::program_of(const fs::path& path) const {
    ProgramSources program = sources_;
    program.files = {path};
    program.hooks.read = [this](const fs::path& file) { return read(file); };
    program.hooks.report = [](const assembler::Diagnostic&) {};
    return program;
}

Location Workspace::location_of(const assembler::Place& place) const {
    const Range range = range_of(place);
    const Document* found = open_at(place.file);
    if (found == nullptr) return {uri_of(place.file), range};
    return {found->uri, {found->to_editor(range.start), found->to_editor(range.end)}};
}

std::string Workspace::uri_of(const fs::path& path) const {
    if (const Document* found = open_at(path)) return found->uri;
    // The user's own spelling is kept, unless a `..` in it follows a link.
    const fs::path plain = path.lexically_normal();
    const fs::path identity = identity_of(path);
    return uri_of_path(identity_of(plain) == identity ? plain : identity);
}

}  // namespace joist::lsp
