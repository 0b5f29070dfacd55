#include "asm/syntax/lexer.hpp"

#include <fmt/core.h>

#include <array>
#include <optional>

#include "asm/source/characters.hpp"
#include "asm/source/limits.hpp"
#include "asm/syntax/long_text.hpp"
#include "asm/syntax/statement_grouper.hpp"

namespace joist::assembler {
namespace {

// Longest first. Some have no meaning, and are here so that the parser can say what to write.
constexpr auto symbols =
    std::to_array<std::string_view>({"=:=", "=/=", "<<", ">>", "=<", ">=", "==", "/=", "=>",
                                     ":=",  "->",  "<=", "!=", "||", "++", "//", "(",  ")",
                                     "[",   "]",   "{",  "}",  ",",  "|",  ":",  "/",  "=",
                                     "<",   ">",   "#",  "^",  "-",  "+",  "*",  "!"});

SourceError stray_character(Span span, char32_t c) {
    const auto code = static_cast<std::uint32_t>(c);
    const std::string shown = backquoted(to_utf8({&c, 1}));
    if (c >= 0x2018 && c <= 0x201F) {
        return {span, fmt::format("{} is a curly quote", shown),
                c < 0x201C ? "write the straight quote '" : "write the straight quote \""};
    }
    if (c == 0xA0 || c == 0x202F || c == 0x2007) {
        return {span, fmt::format("this is a no-break space (U+{:04X})", code),
                "write an ordinary space"};
    }
    if (is_control(c) || (c >= 0x2000 && c <= 0x200F) || c == 0x3000 || c == 0xFEFF) {
        return {span, fmt::format("unexpected invisible character U+{:04X}", code), "delete it"};
    }
    if (c >= 0x80) {
        return {span, fmt::format("unexpected character {} (U+{:04X})", shown, code),
                "outside quotes and comments, only ASCII is allowed"};
    }
    return {span, fmt::format("unexpected character {}", shown),
            c == ';' || c == '.' ? "a statement ends with its line, and `%` starts a comment" : ""};
}

// The text up to the end of the line that holds that offset, without the space that ends the line.
std::string_view through_line_at(std::string_view text, std::size_t offset) {
    text = text.substr(0, text.find('\n', offset));
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    return text;
}

// Splits one line, together with the further lines of any long text that starts on it. After a
// mistake it reads on, so that the names on the line are still known.
class LineLexer {
public:
    // `rest` is the source from the start of the line.
    LineLexer(std::string_view rest, Span start, const DecimalWordDirectives& decimal_words,
              Reporter& reporter)
        : rest_(rest),
          line_(through_line_at(rest, 0)),
          start_(start),
          decimal_words_(decimal_words),
          reporter_(reporter) {}

    // After run(), how many bytes belong to the line.
    std::size_t size() const { return line_.size(); }

    Statement run() {
        while (at_ < line_.size() && line_[at_] != '%') {
            if (statement_.tokens.size() > max_source_tokens) break;
            if (is_blank(line_[at_])) {
                ++at_;
            } else {
                token();
            }
        }
        if (mistake_) reporter_.error(*mistake_);
        statement_.is_damaged = mistake_.has_value();
        if (mistake_ && statement_.tokens.empty()) add(Token::Kind::symbol, 0);
        return std::move(statement_);
    }

private:
    char peek(std::size_t ahead = 0) const {
        return at_ + ahead < line_.size() ? line_[at_ + ahead] : '\0';
    }
    Span span_from(std::size_t from) const {
        return {start_.source, static_cast<std::uint32_t>(start_.offset + from),
                static_cast<std::uint32_t>(at_ - from), 0};
    }
    void add(Token::Kind kind, std::size_t from) {
        statement_.tokens.push_back({kind, line_.substr(from, at_ - from), span_from(from)});
    }
    void fail(std::size_t from, std::string_view message, std::string_view hint = {}) {
        if (!mistake_) mistake_.emplace(span_from(from), std::string(message), std::string(hint));
    }
    char32_t next_character() {
        const char* position = line_.data() + at_;
        const char32_t c = utf8::unchecked::next(position);
        at_ = static_cast<std::size_t>(position - line_.data());
        return c;
    }

    void token() {
        const char c = peek();
        const std::size_t prefix = c == 'f' || c == 'c' ? 1 : 0;
        if (peek(prefix) == '"' && starts_long_text(line_.substr(at_ + prefix))) {
            long_text(prefix);
        } else if (c == 'f' && peek(1) == '"') {
            format();
        } else if (c == 'c' && peek(1) == '"') {
            quoted(Token::Kind::char_list, 1);
        } else if (c == '"' || c == '\'') {
            quoted(c == '"' ? Token::Kind::text : Token::Kind::quoted_atom, 0);
        } else if (is_digit(c)) {
            number();
        } else if (c == '$') {
            character();
        } else if (!name() && !symbol()) {
            const std::size_t from = at_;
            const char32_t stray = next_character();
            if (!mistake_) mistake_ = stray_character(span_from(from), stray);
        }
    }

    std::optional<Token::Kind> name_kind() const {
        const char c = peek();
        if (is_lower(c)) return Token::Kind::word;
        if (is_upper(c) || c == '_') return Token::Kind::name;
        if (c == '@' && is_name_character(peek(1))) return Token::Kind::label;
        if (c == '?' && is_name_character(peek(1))) return Token::Kind::defined_name;
        if (c == '.' && is_lower(peek(1))) return Token::Kind::directive;
        return std::nullopt;
    }

    bool allows_decimal_words() const {
        return !statement_.tokens.empty() &&
               std::ranges::any_of(decimal_words_, [this](std::string_view directive) {
                   return statement_.first().is(directive);
               });
    }

    bool name() {
        const std::optional<Token::Kind> kind = name_kind();
        if (!kind) return false;
        const std::size_t from = at_++;
        while (is_name_character(peek()) || (kind == Token::Kind::word && peek() == '@')) ++at_;
        if (peek() == '.' && is_digit(peek(1)) && allows_decimal_words()) {
            for (++at_; is_digit(peek());) ++at_;
        }
        add(*kind, from);
        return true;
    }

    bool symbol() {
        const std::string_view rest = line_.substr(at_);
        const auto* found = std::ranges::find_if(symbols, [&](std::string_view spelling) {
            return spelling[0] == rest[0] && rest.starts_with(spelling);
        });
        if (found == symbols.end()) return false;
        const bool assigns_binary = rest.starts_with("=<<") && !rest.starts_with("=<<<");
        const std::size_t from = at_;
        at_ += assigns_binary ? 1 : found->size();
        add(Token::Kind::symbol, from);
        return true;
    }

    // Takes every character that may belong to a number. numbers.cpp checks that they make one.
    void number() {
        const std::size_t from = at_;
        bool has_base = false;
        while (true) {
            const char c = peek();
            const bool point = c == '.' && is_digit(peek(1));
            const bool sign = !has_base && (c == '-' || c == '+') && is_digit(peek(1)) &&
                              (line_[at_ - 1] == 'e' || line_[at_ - 1] == 'E');
            if (!is_name_character(c) && c != '#' && !point && !sign) break;
            has_base = has_base || c == '#';
            ++at_;
        }
        add(Token::Kind::number, from);
    }

    void character() {
        const std::size_t from = at_++;
        const bool escaped = peek() == '\\';
        if (escaped) ++at_;
        if (at_ == line_.size()) {
            fail(from, "`$` needs a character after it", "a space is `$\\s`");
            return;
        }
        const char32_t c = next_character();
        if (escaped && c == 'x' && peek() == '{') {
            at_ = std::min(line_.find('}', at_), line_.size() - 1) + 1;
        } else if (escaped && c == '^' && at_ < line_.size()) {
            next_character();
        } else if (escaped) {
            while (is_name_character(peek())) ++at_;
        }
        add(Token::Kind::character, from);
    }

    void skip_text_character() { at_ = std::min(at_ + (peek() == '\\' ? 2 : 1), line_.size()); }

    void unclosed(std::size_t from) {
        const std::string_view rest = line_.substr(from);
        const bool curly = rest.find("\u201D") != std::string_view::npos ||
                           rest.find("\u2019") != std::string_view::npos;
        fail(from, "this quote is not closed on its line",
             curly ? "a curly quote does not close it: write a straight one" : "");
    }

    void quoted(Token::Kind kind, std::size_t prefix) {
        const std::size_t from = at_;
        const char quote = peek(prefix);
        at_ += prefix + 1;
        while (at_ < line_.size() && peek() != quote) skip_text_character();
        if (at_ == line_.size()) {
            unclosed(from);
            return;
        }
        ++at_;
        add(kind, from);
    }

    void format() {
        const std::size_t from = at_;
        at_ += 2;
        add(Token::Kind::format_open, from);
        while (at_ < line_.size() && peek() != '"') {
            format_text();
            if (peek() == '{' || peek() == '}') format_hole();
        }
        if (at_ == line_.size()) {
            unclosed(from);
            return;
        }
        add(Token::Kind::format_close, at_++);
    }

    void format_text() {
        const std::size_t from = at_;
        while (at_ < line_.size() && peek() != '"') {
            if (peek() == '{' || peek() == '}') {
                if (peek(1) != peek()) break;
                at_ += 2;
            } else if (line_.substr(at_).starts_with("\\x{")) {
                at_ += 3;
                while (is_name_character(peek())) ++at_;
                if (peek() == '}') ++at_;
            } else {
                skip_text_character();
            }
        }
        if (at_ > from) add(Token::Kind::format_text, from);
    }

    void format_hole() {
        const std::size_t from = at_++;
        if (line_[from] == '}') {
            fail(from, "this `}` closes nothing", "a literal brace is `}}`");
            return;
        }
        add(Token::Kind::symbol, from);
        while (is_blank(peek())) ++at_;
        const bool named =
            (name_kind() == Token::Kind::name || name_kind() == Token::Kind::defined_name) &&
            name();
        while (is_blank(peek())) ++at_;
        if (named && peek() == '}') {
            add(Token::Kind::symbol, at_++);
        } else {
            fail(from, "braces in an f-string hold one register or constant, as in `{Total}`",
                 "a literal brace is `{{`");
        }
    }

    void long_text(std::size_t prefix) {
        const std::size_t from = at_;
        const LongText text = split_long_text(rest_.substr(from + prefix));
        at_ += prefix + text.quotes;
        if (text.fault == LongText::Fault::not_closed) {
            reporter_.fatal_error({span_from(from), "this text is not closed",
                                   "end it with a line that starts with as many quotes"});
        }
        if (text.fault == LongText::Fault::starts_on_first_line) {
            fail(from, "nothing may follow these quotes on their line",
                 "start the text on the next line");
            at_ = line_.size();
            return;
        }
        const std::size_t end = from + prefix + text.size;
        line_ = through_line_at(rest_, end);
        if (text.fault == LongText::Fault::indented_less) {
            at_ = from + prefix + text.fault_offset;
            fail(at_, "this line is not indented as far as the closing quotes",
                 "every line of the text starts with the same spaces and tabs as they do");
        }
        if (line_[from] == 'f' && text.fault == LongText::Fault::none) {
            add(Token::Kind::format_open, from);
            for (const std::string_view line : text.lines) long_format_line(line);
            at_ = end;
            add(Token::Kind::format_close, end - text.quotes);
        } else {
            at_ = end;
            add(line_[from] == 'c' ? Token::Kind::char_list : Token::Kind::text, from);
        }
    }

    void long_format_line(std::string_view line) {
        at_ = static_cast<std::size_t>(line.data() - line_.data());
        const auto is_brace = [this] { return peek() == '{' || peek() == '}'; };
        for (const std::size_t end = at_ + line.size(); at_ < end;) {
            const std::size_t from = at_;
            while (at_ < end && (!is_brace() || peek(1) == peek())) at_ += is_brace() ? 2 : 1;
            if (at_ > from) add(Token::Kind::format_line, from);
            if (at_ < end) format_hole();
        }
    }

    std::string_view rest_;
    std::string_view line_;
    Span start_;
    const DecimalWordDirectives& decimal_words_;
    Reporter& reporter_;
    std::size_t at_ = 0;
    Statement statement_;
    std::optional<SourceError> mistake_;
};

void check_encoding(std::string_view text, std::uint32_t source, Reporter& reporter) {
    const bool wide = text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
                      (text.size() > 3 && ((text[0] == 0) != (text[1] == 0)) &&
                       (text[0] == 0 ? text[2] : text[3]) == 0);
    if (wide) {
        reporter.fatal_error(
            {{source, 0, 1, 0}, "this file is UTF-16, not UTF-8", "save it as UTF-8"});
    }
    const auto* invalid = utf8::find_invalid(text.begin(), text.end());
    if (invalid == text.end()) return;
    reporter.fatal_error(
        {{source, static_cast<std::uint32_t>(invalid - text.begin()), 1, 0},
         fmt::format("the byte 0x{:02X} is not valid UTF-8", static_cast<unsigned char>(*invalid)),
         "save the file as UTF-8"});
}

}  // namespace

std::vector<Statement> lex(const Sources& sources, std::uint32_t source,
                           const DecimalWordDirectives& decimal_words, Reporter& reporter,
                           std::size_t& token_count) {
    const std::string_view text = sources.source(source).text;
    check_encoding(text, source, reporter);
    StatementGrouper grouper(reporter);
    // A first line that starts with `#!` is for the operating system.
    std::size_t next = text.starts_with("#!") ? 1 : 0;
    for (const std::uint32_t start : sources.source(source).line_starts) {
        if (start < next) continue;
        LineLexer lexer(text.substr(start), {source, start, 0, 0}, decimal_words, reporter);
        const Statement statement = lexer.run();
        next = start + lexer.size();
        if (statement.tokens.empty()) continue;
        token_count += statement.tokens.size();
        if (token_count > max_source_tokens) {
            reporter.fatal_error(
                {statement.first().span,
                 fmt::format("the source has more than {} tokens", max_source_tokens)});
        }
        grouper.add(statement);
    }
    return grouper.finish();
}

}  // namespace joist::assembler
