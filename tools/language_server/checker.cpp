#include "tools/language_server/checker.hpp"

#include <stdexcept>
#include <utility>

#include "tools/runtime/program.hpp"

namespace joist::lsp {

void Checker::note_change(const Document& document) {
    stale_.insert(document.path);
    always_published_.insert(document.uri);
    mark_dependants(document);
}

void Checker::note_closing(const Document& document) {
    checks_.erase(document.path);
    stale_.erase(document.path);
    always_published_.insert(document.uri);
    mark_dependants(document);
}

void Checker::note_change_on_disk() {
    for (const auto& entry : workspace_.open_documents()) stale_.insert(entry.first);
}

void Checker::mark_dependants(const Document& document) {
    for (const auto& [path, last] : checks_) {
        if (last.lacks_an_includer || last.files_read.contains(document.identity))
            stale_.insert(path);
    }
}

std::vector<FileFindings> Checker::work() {
    if (!stale_.empty()) {
        const Document& document = workspace_.open_documents().at(*stale_.begin());
        stale_.erase(stale_.begin());
        checks_[document.path] = check(document);
    }
    return stale_.empty() ? take_changes() : std::vector<FileFindings>();
}

// A file that is there to be included means nothing alone, so a module that includes it is checked.
Checker::Check Checker::check(const Document& document) const {
    Check made;
    std::optional<std::filesystem::path> includer;
    if (assembler::LexedFile(document.path, document.text).is_fragment()) {
        includer = workspace_.includer_of(document);
        made.lacks_an_includer = !includer;
    }
    ProgramSources sources = workspace_.program_of(includer.value_or(document.path));
    sources.hooks.read = [this, &made](const std::filesystem::path& file) {
        made.files_read.insert(identity_of(file));
        return workspace_.read(file);
    };
    sources.hooks.report = [&](const assembler::Diagnostic& diagnostic) {
        const assembler::Place& place = diagnostic.place;
        std::string message = diagnostic.message;
        if (!diagnostic.suggestion.empty()) message += '\n' + diagnostic.suggestion;
        // What has no line in a file that an editor could open is shown at the top of the document.
        Location location{document.uri, {}};
        if (place.line != 0 && place.file.starts_with('/')) {
            location = workspace_.location_of(place);
        } else if (!place.file.empty()) {
            message = place.file + ": " + message;
        }
        made.findings[location.uri].insert({location.range, diagnostic.severity, message});
    };
    try {
        Program(sources).loader.check_files();
    } catch (const std::runtime_error& error) {
        sources.hooks.report({assembler::Severity::error, {}, error.what(), {}});
    }
    return made;
}

std::vector<FileFindings> Checker::take_changes() {
    FindingsByUri current;
    for (const auto& entry : checks_) {
        for (const auto& [uri, findings] : entry.second.findings)
            current[uri].insert(findings.begin(), findings.end());
    }
    std::set<std::string> changed = std::exchange(always_published_, {});
    for (const auto& [uri, findings] : current) {
        const auto before = published_.find(uri);
        if (before == published_.end() || before->second != findings) changed.insert(uri);
    }
    for (const auto& entry : published_) {
        if (!current.contains(entry.first)) changed.insert(entry.first);
    }
    std::vector<FileFindings> changes;
    for (const std::string& uri : changed) {
        FileFindings& file = changes.emplace_back(FileFindings{uri, {}, {}});
        if (current.contains(uri)) file.findings = current.at(uri);
        for (const auto& entry : workspace_.open_documents()) {
            if (entry.second.uri == uri) file.version = entry.second.version;
        }
    }
    published_ = std::move(current);
    return changes;
}

}  // namespace joist::lsp
