// Keeps the errors and warnings of the open documents up to date. Each document is checked by the
// loader, just as `joist check` would check its file, and what is found may lie in other files:
// those that it includes, and the modules that it calls. It belongs to the thread of its Session.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tools/language_server/workspace.hpp"

namespace joist::lsp {

struct Finding {
    Range range;
    assembler::Severity severity;
    std::string message;  // with the suggestion, if any, on a second line

    auto operator<=>(const Finding&) const = default;
};

// All that is now known to be wrong with one file.
struct FileFindings {
    std::string uri;
    std::optional<std::int32_t> version;
    std::set<Finding> findings;
};

class Checker {
public:
    explicit Checker(const Workspace& workspace) : workspace_(workspace) {}

    // The document has been opened or edited.
    void note_change(const Document& document);
    // The document is about to be closed, and its file on disk will count again.
    void note_closing(const Document& document);
    // Files may have come, gone or changed on disk.
    void note_change_on_disk();

    bool has_work() const { return !stale_.empty() || !always_published_.empty(); }
    // Checks at most one document, so that the editor is answered in between. Once none is left, it
    // gives the files whose findings have changed, and the documents that were edited or closed.
    std::vector<FileFindings> work();

private:
    using FindingsByUri = std::map<std::string, std::set<Finding>>;

    struct Check {
        FindingsByUri findings;
        std::set<std::filesystem::path> files_read;  // by their identities
        bool lacks_an_includer = false;              // an edit of any file may give it one
    };

    void mark_dependants(const Document& document);
    Check check(const Document& document) const;
    std::vector<FileFindings> take_changes();

    const Workspace& workspace_;
    std::map<std::filesystem::path, Check> checks_;  // by the path of an open document
    std::set<std::filesystem::path> stale_;          // the open documents that await a check
    std::set<std::string> always_published_;         // URIs to publish even if they are unchanged
    FindingsByUri published_;
};

}  // namespace joist::lsp
