#include "asm/formatter.hpp"

#include "asm/source/characters.hpp"
#include "asm/syntax/lexer.hpp"

namespace joist::assembler {
namespace {

constexpr std::size_t step = 4;
// Blocks that nest deeper than this are not indented further, which keeps the size of the result in
// proportion to that of the source.
constexpr std::size_t deepest = 16;

struct SourceLine {
    std::string_view text;  // without space at either end
    std::size_t old_indent;
    std::optional<std::size_t> indent{};  // set for all but comments between statements
};

std::vector<SourceLine> lines_of(const Source& source) {
    std::vector<SourceLine> lines;
    for (const std::uint32_t start : source.line_starts) {
        std::string_view text = std::string_view(source.text).substr(start);
        text = text.substr(0, text.find('\n'));
        while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
        std::size_t indent = 0;
        for (; !text.empty() && is_blank(text.front()); text.remove_prefix(1))
            indent += text.front() == '\t' ? step : 1;
        lines.push_back({text, indent});
    }
    return lines;
}

// Tracks the open blocks, and says how many levels each statement is indented.
class Nesting {
public:
    std::size_t level_of(const Statement& statement) {
        const Token& first = statement.first();
        const bool is_clause = statement.contains("->");
        if (first.kind == Token::Kind::label) return 0;
        if (first.is(".macro") || first.is(".endmacro")) {
            is_in_macro_ = first.is(".macro");
            return depth_ = 0;
        }
        if (first.is("fn") && !is_clause) {
            depth_ = 1;
            return 0;
        }
        // The statements of a macro are indented as they would be in a function.
        if (depth_ == 0 && is_in_macro_ && first.kind != Token::Kind::directive) depth_ = 1;
        if (depth_ == 0) return 0;
        if (statement.is_only("end")) return --depth_;
        if (statement.is_only("catch")) return depth_ - 1;
        const bool opens = statement.is_only("receive") || statement.is_only("try") ||
                           (first.is("switch") && !is_clause);
        return opens ? depth_++ : depth_;
    }

private:
    std::size_t depth_ = 0;
    bool is_in_macro_ = false;
};

// Indents one statement. Its continuation lines keep their offsets from its first line.
void place(std::span<SourceLine> lines, std::size_t indent) {
    const std::size_t old_indent = lines.front().old_indent;
    if (!lines.front().indent) lines.front().indent = indent;
    for (SourceLine& line : lines.subspan(1))
        line.indent =
            *lines.front().indent + line.old_indent - std::min(line.old_indent, old_indent);
}

// A comment is indented like the next statement. Before a label, an `end` or a `catch`, a comment
// that was indented further than that line stays with the statements above it.
void place_comments(std::span<SourceLine> lines) {
    std::size_t next = 0;
    for (std::size_t i = lines.size(); i-- != 0;) {
        SourceLine& line = lines[i];
        if (line.indent) {
            next = *line.indent;
            const bool closes =
                line.text.starts_with('@') || line.text == "end" || line.text == "catch";
            if (closes && i != 0 && !lines[i - 1].indent &&
                lines[i - 1].old_indent > line.old_indent)
                next += step;
        } else {
            line.indent = next;
        }
    }
}

std::string joined(std::span<const SourceLine> lines) {
    std::string text;
    bool has_gap = false;
    for (const SourceLine& line : lines) {
        if (!line.text.empty()) {
            if (has_gap && !text.empty()) text += '\n';
            text.append(line.indent.value_or(0), ' ').append(line.text) += '\n';
        }
        has_gap = line.text.empty();
    }
    return text;
}

}  // namespace

Formatted format(std::string_view source, const std::filesystem::path& path,
                 std::span<const LanguageExtension> extensions) {
    Sources sources;
    Reporter reporter(sources);
    const std::uint32_t index = sources.add(path, source);
    std::vector<Statement> statements;
    try {
        std::size_t token_count = 0;
        statements =
            lex(sources, index, decimal_word_directives_of(extensions), reporter, token_count);
    } catch (const FatalError&) {
        return {std::nullopt, reporter.sorted()};
    }
    if (reporter.has_errors()) return {std::nullopt, reporter.sorted()};

    std::vector<SourceLine> lines = lines_of(sources.source(index));
    Nesting nesting;
    for (const Statement& statement : statements) {
        const std::size_t first = sources.line(statement.first().span) - 1;
        place(std::span(lines).subspan(first, sources.line(statement.tokens.back().span) - first),
              step * std::min(nesting.level_of(statement), deepest));
    }
    place_comments(lines);
    return {joined(lines), {}};
}

}  // namespace joist::assembler
