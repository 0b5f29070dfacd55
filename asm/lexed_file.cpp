#include "asm/lexed_file.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "asm/source/limits.hpp"
#include "asm/syntax/quoted_text.hpp"
#include "vm/assert.hpp"

namespace joist::assembler {

LexedFile::LexedFile(const std::filesystem::path& path, std::string_view bytes) {
    const bool is_too_large = bytes.size() > max_source_bytes;
    sources_.add(path, is_too_large ? "" : bytes);
    if (is_too_large) return;
    Reporter unheard(sources_);
    std::size_t token_count = 0;
    try {
        statements_ = lex(sources_, 0, {}, unheard, token_count);
        is_split_ = true;
    } catch (const FatalError&) {
        return;  // whoever assembles the file is told why
    }
}

bool LexedFile::is_fragment() const {
    return is_split_ && std::ranges::none_of(statements_, [](const Statement& statement) {
               return statement.first().is(".module");
           });
}

std::optional<std::filesystem::path> LexedFile::included_by(const Statement& statement) const {
    const std::vector<Token>& tokens = statement.tokens;
    if (tokens.size() != 2 || !tokens[0].is(".include") || tokens[1].kind != Token::Kind::text ||
        statement.is_damaged)
        return std::nullopt;
    try {
        return path().parent_path() / token_text(tokens[1]);
    } catch (const SourceError&) {
        return std::nullopt;
    }
}

std::uint32_t LexedFile::line_count() const {
    return static_cast<std::uint32_t>(sources_.source(0).line_starts.size());
}

std::uint32_t LexedFile::last_line_of(const Statement& statement) const {
    const Span last = statement.tokens.back().span;
    return line_of({0, last.offset + last.size, 0, 0});
}

std::string_view LexedFile::line(std::uint32_t number) const {
    JOIST_ASSERT(number >= 1 && number <= line_count());
    const std::string_view rest = text().substr(sources_.source(0).line_starts[number - 1]);
    return rest.substr(0, rest.find('\n'));
}

LexedFiles lex_with_includes(const std::filesystem::path& path, std::string_view bytes,
                             const FileReader& read_file) {
    // Through links to folders, a few files can have any number of names.
    constexpr std::size_t most_files = 4096;
    LexedFiles files{std::make_shared<const LexedFile>(path, bytes)};
    std::set<std::filesystem::path> seen{path.lexically_normal()};
    std::size_t total_bytes = bytes.size();
    for (std::size_t i = 0; i < files.size(); ++i) {
        const LexedFile& file = *files[i];
        for (const Statement& statement : file.statements()) {
            if (total_bytes > max_source_bytes || files.size() == most_files) return files;
            const std::optional<std::filesystem::path> included = file.included_by(statement);
            if (!included || !seen.insert(included->lexically_normal()).second) continue;
            try {
                const std::string contents = read_file(*included);
                total_bytes += contents.size();
                files.push_back(std::make_shared<const LexedFile>(*included, contents));
            } catch (const std::runtime_error&) {
                continue;
            }
        }
    }
    return files;
}

}  // namespace joist::assembler
