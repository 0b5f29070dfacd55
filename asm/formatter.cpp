#include "asm/formatter.hpp"

#include "asm/source/characters.hpp"
#include "asm/spacing.hpp"
#include "asm/syntax/block_parser.hpp"
#include "asm/syntax/lexer.hpp"
#include "asm/syntax/long_text.hpp"
#include "vm/assert.hpp"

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
    bool ends_a_body = false;             // it starts with a label, `end`, `else` or `catch`
    bool is_in_text = false;  // it is inside a long text, and `text` is exactly what it holds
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

bool ends_a_body(const Statement& statement) {
    return statement.first().kind == Token::Kind::label || statement.is_only("end") ||
           statement.is_only("catch") || is_else(statement);
}

// Tracks the open blocks, and says how many levels each statement is indented.
class Nesting {
public:
    std::size_t level_of(const Statement& statement) {
        const Token& first = statement.first();
        if (first.kind == Token::Kind::label) return 0;
        if (first.is(".macro") || first.is(".endmacro")) {
            is_in_macro_ = first.is(".macro");
            open_.clear();
            return 0;
        }
        if (block_kind(statement.tokens) == Block::Kind::function) {
            open_.assign(1, {});
            return 0;
        }
        // The statements of a macro are indented as they would be in a function.
        if (open_.empty() && is_in_macro_ && first.kind != Token::Kind::directive)
            open_.emplace_back();
        if (open_.empty()) return 0;
        if (!ends_a_body(statement)) return level_in_block(statement.tokens);
        const std::size_t level = open_.back().level;
        if (statement.is_only("end")) open_.pop_back();
        return level;
    }

private:
    struct OpenBlock {
        std::size_t level = 0;      // of its first line
        bool is_in_clause = false;  // its latest clause has statements, which may go on
    };

    std::size_t level_in_block(std::span<const Token> tokens) {
        OpenBlock& block = open_.back();
        std::size_t level = block.level + 1;
        if (const std::size_t arrow = find_outside_brackets(tokens, "->"); arrow < tokens.size()) {
            tokens = tokens.subspan(arrow + 1);
            block.is_in_clause = tokens.empty() || tokens[0].kind != Token::Kind::label;
        } else if (block.is_in_clause) {
            ++level;
        }
        if (!tokens.empty() && block_kind(tokens) > Block::Kind::function) open_.push_back({level});
        return level;
    }

    std::vector<OpenBlock> open_;
    bool is_in_macro_ = false;
};

// An extension may take the text of its directives as it is written, so there it matters whether
// two tokens touch. A macro that is used outside a function may pass its arguments to one.
bool keeps_its_gaps(const Statement& statement, std::size_t level) {
    constexpr auto made_of_terms = std::to_array<std::string_view>(
        {".export", ".import", ".const", ".macro", ".erlang", ".attribute"});
    const Token& first = statement.first();
    if (first.kind == Token::Kind::defined_name) return level == 0;
    return first.kind == Token::Kind::directive &&
           std::ranges::count(made_of_terms, first.text) == 0;
}

// The source with the standard space between the tokens of each line.
std::string respaced(std::string_view source, std::span<const Statement> statements) {
    std::string text;
    std::size_t copied = 0;
    Nesting nesting;
    for (const Statement& statement : statements) {
        const bool keeps_gaps = keeps_its_gaps(statement, nesting.level_of(statement));
        bool is_in_format = false;
        for (std::size_t i = 0; i < statement.tokens.size(); ++i) {
            const Token& token = statement.tokens[i];
            const std::string_view gap = source.substr(copied, token.span.offset - copied);
            if (is_in_format || copied == 0 || gap.find('\n') != std::string_view::npos) {
                text += gap;
            } else if (i == 0 ||
                       (keeps_gaps ? !gap.empty() : has_space_before(statement.tokens, i))) {
                text += ' ';
            }
            text += token.text;
            copied = token.span.offset + token.span.size;
            if (token.kind == Token::Kind::format_open) is_in_format = true;
            if (token.kind == Token::Kind::format_close) is_in_format = false;
            if (!is_in_format && !keeps_gaps && source[copied] == '%') text += ' ';
        }
    }
    return text.append(source.substr(copied));
}

// Indents one statement. Its continuation lines keep their offsets from its first line.
void place(std::span<SourceLine> lines, std::size_t indent) {
    const std::size_t old_indent = lines.front().old_indent;
    if (!lines.front().indent) lines.front().indent = indent;
    for (SourceLine& line : lines.subspan(1))
        line.indent =
            *lines.front().indent + line.old_indent - std::min(line.old_indent, old_indent);
}

// If the token starts a long text, its lines move with its closing quotes. `lines` starts with the
// token's own line.
void place_long_text(std::span<SourceLine> lines, std::string_view source, const Token& token) {
    const bool has_prefix =
        token.kind == Token::Kind::char_list || token.kind == Token::Kind::format_open;
    if (!has_prefix && token.kind != Token::Kind::text) return;
    const std::size_t prefix = has_prefix ? 1 : 0;
    if (!starts_long_text(token.text.substr(prefix))) return;
    const LongText text = split_long_text(source.substr(token.span.offset + prefix));
    for (std::size_t i = 0; i < text.lines.size(); ++i) {
        SourceLine& line = lines[i + 1];
        line.text = text.lines[i].substr(0, text.lines[i].find('\n'));
        line.indent = line.text.empty() ? 0 : lines[text.lines.size() + 1].indent;
        line.is_in_text = true;
    }
}

// A comment is indented like the next statement. Before a line that ends a body, a comment that was
// indented further than that line stays with the statements above it.
void place_comments(std::span<SourceLine> lines) {
    std::size_t next = 0;
    for (std::size_t i = lines.size(); i-- != 0;) {
        SourceLine& line = lines[i];
        if (line.indent) {
            next = *line.indent;
            if (line.ends_a_body && i != 0 && !lines[i - 1].indent &&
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
        const bool is_kept = !line.text.empty() || line.is_in_text;
        if (is_kept) {
            if (has_gap && !text.empty()) text += '\n';
            text.append(line.indent.value_or(0), ' ').append(line.text) += '\n';
        }
        has_gap = !is_kept;
    }
    return text;
}

std::string indented(const Sources& sources, std::uint32_t index,
                     std::span<const Statement> statements) {
    const Source& source = sources.source(index);
    std::vector<SourceLine> lines = lines_of(source);
    if (source.text.starts_with("#!")) lines[0].indent = 0;
    const auto from_line_of = [&](const Token& token) {
        return std::span(lines).subspan(sources.line(token.span) - 1);
    };
    Nesting nesting;
    for (const Statement& statement : statements) {
        const Span last = statement.tokens.back().span;
        const std::size_t count = sources.line({index, last.offset + last.size - 1, 0, 0}) -
                                  sources.line(statement.first().span) + 1;
        const std::span own = from_line_of(statement.first()).first(count);
        own[0].ends_a_body |= ends_a_body(statement);
        place(own, step * std::min(nesting.level_of(statement), deepest));
        for (const Token& token : statement.tokens) {
            place_long_text(from_line_of(token), source.text, token);
        }
    }
    place_comments(lines);
    return joined(lines);
}

}  // namespace

Formatted format(std::string_view source, const std::filesystem::path& path,
                 std::span<const LanguageExtension> extensions) {
    Sources sources;
    Reporter reporter(sources);
    const auto statements_of = [&](std::uint32_t index) {
        std::size_t token_count = 0;
        return lex(sources, index, decimal_word_directives_of(extensions), reporter, token_count);
    };
    try {
        const std::uint32_t original = sources.add(path, source);
        const std::vector<Statement> statements = statements_of(original);
        if (reporter.has_errors()) return {std::nullopt, reporter.sorted()};
        const std::uint32_t spaced =
            sources.add(path, respaced(sources.source(original).text, statements));
        std::string text = indented(sources, spaced, statements_of(spaced));
        JOIST_ASSERT(!reporter.has_errors());
        return {std::move(text), {}};
    } catch (const FatalError&) {
        return {std::nullopt, reporter.sorted()};
    }
}

}  // namespace joist::assembler
