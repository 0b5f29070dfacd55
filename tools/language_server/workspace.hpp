// The files as the editor sees them: the text of each open document, which may be unsaved, lies
// over what is on disk. It belongs to the thread of its Session.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "asm/lexed_file.hpp"
#include "tools/language_server/positions.hpp"
#include "tools/runtime/program_sources.hpp"

namespace joist::lsp {

struct Document {
    // The assembler does not count a byte-order mark, but an editor that sends one does. These two
    // turn a position of the editor's into one of the assembler's, and back.
    Position from_editor(Position position) const;
    Position to_editor(Position position) const;

    std::string uri;  // as the editor wrote it
    // One that is no file, such as a new buffer, has a path in a folder that cannot exist.
    std::filesystem::path path;
    std::filesystem::path identity;
    std::string text;
    std::optional<std::int32_t> version;  // set if it is open
};

// The same for every path that leads to one file, which need not exist.
std::filesystem::path identity_of(const std::filesystem::path& path);

class Workspace {
public:
    // `sources` has no files: it says where other modules are, as it would for `joist check`.
    explicit Workspace(ProgramSources sources);

    Document& open(const std::string& uri, std::int32_t version, std::string text);
    void close(const Document& document) { open_.erase(std::filesystem::path(document.path)); }
    // Null unless it is open.
    Document* find(const std::string& uri);
    const std::map<std::filesystem::path, Document>& open_documents() const { return open_; }
    // Whether it is open or not. Throws as read() does.
    Document document(const std::string& uri);

    // Throws std::runtime_error, also for what is no regular file, since reading that might never
    // end, or take the editor's messages.
    std::string read(const std::filesystem::path& path) const;
    // Empty if the file cannot be read.
    assembler::LexedFiles lex_with_includes(const std::filesystem::path& path) const;
    // The .jasm files of a folder, in the order of their names.
    static std::vector<std::filesystem::path> sources_in(const std::filesystem::path& folder);
    // A module that includes the file. It is sought among the open documents, then in the file's
    // folder, and then in the folder above.
    std::optional<std::filesystem::path> includer_of(const Document& fragment) const;

    // For loading that file from this workspace. Its hooks report nothing.
    ProgramSources program_of(const std::filesystem::path& path) const;
    const std::vector<assembler::LanguageExtension>& languages() const { return languages_; }

    // The path must be absolute.
    Location location_of(const assembler::Place& place) const;
    std::string uri_of(const std::filesystem::path& path) const;

private:
    const Document* open_at(const std::filesystem::path& path) const;
    bool is_module_including(const std::filesystem::path& module, const Document& fragment) const;

    ProgramSources sources_;
    std::vector<assembler::LanguageExtension> languages_;
    std::map<std::filesystem::path, Document> open_;  // by path
};

}  // namespace joist::lsp
