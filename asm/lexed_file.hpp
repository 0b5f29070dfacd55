// A source file as it is written, split into statements, for tools that show or search source. Its
// includes and macros are not expanded, and its mistakes are passed over. Any thread may read one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "asm/syntax/expander.hpp"

namespace joist::assembler {

class LexedFile {
public:
    LexedFile(const std::filesystem::path& path, std::string_view bytes);
    LexedFile(const LexedFile&) = delete;
    LexedFile& operator=(const LexedFile&) = delete;

    const std::filesystem::path& path() const { return sources_.source(0).path; }
    // As Source::text, into which the spans of the tokens point.
    std::string_view text() const { return sources_.source(0).text; }
    // There are none if the lexer gave up, as it does at a byte that is not UTF-8.
    std::span<const Statement> statements() const { return statements_; }

    // Whether the file has no `.module` line, and so is there to be included. That is never said of
    // a file that the lexer gave up on.
    bool is_fragment() const;
    // Nothing unless the statement is an `.include` that names a file.
    std::optional<std::filesystem::path> included_by(const Statement& statement) const;

    // Lines are numbered from 1.
    std::uint32_t line_count() const;
    std::uint32_t line_of(Span span) const { return sources_.line(span); }
    std::uint32_t last_line_of(const Statement& statement) const;
    // Without its line feed.
    std::string_view line(std::uint32_t number) const;
    Place place(Span span) const { return sources_.place(span); }

private:
    Sources sources_;
    std::vector<Statement> statements_;
    bool is_split_ = false;
};

using LexedFiles = std::vector<std::shared_ptr<const LexedFile>>;

// The file, followed by those that it includes at any depth. One that cannot be read is left out.
LexedFiles lex_with_includes(const std::filesystem::path& path, std::string_view bytes,
                             const FileReader& read_file);

}  // namespace joist::assembler
