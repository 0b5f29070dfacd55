#include "tools/language_server/completion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <optional>

#include "asm/source/characters.hpp"
#include "asm/syntax/quoted_text.hpp"
#include "tools/language_server/navigation.hpp"

namespace joist::lsp {
namespace {

using assembler::Statement;
using assembler::Token;

// The tokens of the statement that is being written, up to the word that starts at that offset.
// Nothing if the word is in a comment or in quotes.
std::optional<std::span<const Token>> tokens_before(const assembler::LexedFile& file,
                                                    std::size_t offset) {
    std::span<const Token> before;
    bool goes_on = false;  // the statement has tokens from the offset on
    for (const Statement& statement : file.statements()) {
        if (statement.first().span.offset >= offset) break;
        const auto later = std::ranges::find_if(
            statement.tokens, [offset](const Token& token) { return token.span.offset >= offset; });
        before = {statement.tokens.begin(), later};
        goes_on = later != statement.tokens.end();
    }
    std::size_t gap_start = 0;
    if (!before.empty()) {
        const Token& last = before.back();
        gap_start = last.span.offset + last.span.size;
        if (gap_start > offset || last.kind == Token::Kind::format_open ||
            last.kind == Token::Kind::format_text || last.kind == Token::Kind::format_line)
            return std::nullopt;
    }
    std::string_view gap = file.text().substr(gap_start, offset - gap_start);
    const std::size_t line_break = gap.rfind('\n');
    if (line_break != std::string_view::npos) gap.remove_prefix(line_break);
    // A quote that is not closed yet makes no token.
    if (gap.find_first_of("%\"'") != std::string_view::npos) return std::nullopt;
    const bool follows_a_label = before.size() == 2 && before[0].kind == Token::Kind::label;
    const bool is_new_line = line_break != std::string_view::npos && !goes_on;
    return follows_a_label || is_new_line ? std::span<const Token>() : before;
}

class Completer {
public:
    Completer(const Scope& scope, std::span<const LanguageWord> words, std::size_t start)
        : scope_(scope), words_(words), start_(start), symbols_(scope.symbols_at(start)) {}

    // `sigil` is the `@`, `?` or `.` that the word starts with, or else zero.
    std::vector<CompletionItem> complete(char sigil, std::span<const Token> before) && {
        const auto back = [before](std::size_t distance) {
            return distance <= before.size() ? before[before.size() - distance] : Token();
        };
        const Token first = back(before.empty() ? 1 : before.size());
        const bool follows_a_colon = start_ != 0 && scope_.file().text()[start_ - 1] == ':';
        const Token lead = back(follows_a_colon ? 3 : 1);  // what comes before a function
        const bool is_listed = first.is(".export") || first.is(".import");
        const bool takes_arity = lead.is("fun") || lead.is(".scenario") || lead.is(".setup") ||
                                 (is_listed && (lead.is(",") || lead.is(first.text)));
        const bool is_function = takes_arity || starts_a_call(lead);
        if (sigil == '@') {
            add_symbols(Symbol::Kind::label, CompletionItem::Kind::reference);
        } else if (sigil == '?') {
            add_symbols(Symbol::Kind::constant, CompletionItem::Kind::constant);
            if (before.empty() || back(1).is("->"))
                add_symbols(Symbol::Kind::macro, CompletionItem::Kind::function);
        } else if (sigil == '.') {
            if (before.empty()) add_words({LanguageWord::Kind::directive});
        } else if (follows_a_colon) {
            const std::optional<std::string> module = atom_in(back(2));
            if (is_function && module)
                add_functions(scope_.symbols_of_module(*module), takes_arity);
            // Otherwise it is the size of a segment, say, or the colon of a label.
            if (!is_function && !before.empty()) add_registers();
        } else if (is_function) {
            if (!first.is(".import")) add_functions(symbols_, takes_arity);
            if (first.is(".import") || first.kind != Token::Kind::directive) add_modules();
            if (!takes_arity) add_registers();
        } else if (first.kind != Token::Kind::directive && !first.is("fn")) {
            add_registers();
            add_words({LanguageWord::Kind::term, LanguageWord::Kind::type_test});
            if (before.empty() || back(1).is("=") || back(1).is("->")) {
                add_words({LanguageWord::Kind::statement, LanguageWord::Kind::instruction});
            } else {
                add_connectives();
            }
        }
        return std::move(items_);
    }

private:
    void add_symbols(Symbol::Kind wanted, CompletionItem::Kind kind) {
        for (const Symbol& symbol : symbols_) {
            if (symbol.kind != wanted) continue;
            // The word that is being typed would otherwise propose itself.
            if (symbol.file.get() == &scope_.file() && symbol.span.offset == start_) continue;
            items_.push_back({kind, symbol.name, symbol.name, {}});
            if (!symbol.explanation.code.empty()) items_.back().explanations = {symbol.explanation};
        }
    }

    void add_registers() {
        add_symbols(Symbol::Kind::named_register, CompletionItem::Kind::variable);
    }

    void add_functions(std::span<const Symbol> symbols, bool takes_arity) {
        for (const Symbol& symbol : symbols) {
            if (symbol.kind != Symbol::Kind::function || !symbol.arity) continue;
            const std::string name = function_spelling(symbol.name);
            const std::string label = fmt::format("{}/{}", name, *symbol.arity);
            items_.push_back({CompletionItem::Kind::function,
                              label,
                              takes_arity ? label : name,
                              {symbol.explanation}});
        }
    }

    // Where a function is named, a word needs no quotes even if it is also an instruction.
    static std::string function_spelling(const std::string& name) {
        const bool is_word =
            assembler::is_lower(name[0]) && std::ranges::all_of(name, assembler::is_name_character);
        return is_word ? name : assembler::in_quotes(name, '\'');
    }

    void add_modules() {
        for (const std::string& module : scope_.module_names()) {
            if (!utf8::is_valid(module.begin(), module.end())) continue;
            const std::string name = function_spelling(module);
            items_.push_back({CompletionItem::Kind::module, name, name, {}});
        }
    }

    void add_word(const LanguageWord& word) {
        const CompletionItem::Kind kind =
            word.kind == LanguageWord::Kind::instruction ? CompletionItem::Kind::operation
            : word.kind == LanguageWord::Kind::type_test ? CompletionItem::Kind::function
                                                         : CompletionItem::Kind::keyword;
        const std::string spelling(word.spelling);
        items_.push_back({kind, spelling, spelling, word.explanations});
    }

    void add_words(std::initializer_list<LanguageWord::Kind> kinds) {
        for (const LanguageWord& word : words_) {
            if (std::ranges::count(kinds, word.kind) != 0) add_word(word);
        }
    }

    // A few words that start statements may also come later in one.
    void add_connectives() {
        for (const LanguageWord& word : words_) {
            if (word.kind == LanguageWord::Kind::connective || word.spelling == "else" ||
                word.spelling == "goto" || word.spelling == "if")
                add_word(word);
        }
    }

    const Scope& scope_;
    std::span<const LanguageWord> words_;
    std::size_t start_;
    std::vector<Symbol> symbols_;
    std::vector<CompletionItem> items_;
};

}  // namespace

Completion completion_at(const Scope& scope, std::span<const LanguageWord> words,
                         Position position) {
    const std::string_view text = scope.file().text();
    const std::size_t end = scope.offset_of(position);
    std::size_t start = end;
    while (start != 0 && assembler::is_name_character(text[start - 1])) --start;
    const bool has_sigil =
        start != 0 && std::string_view("@?.").find(text[start - 1]) != std::string_view::npos;
    if (has_sigil) --start;
    const std::optional<std::span<const Token>> before = tokens_before(scope.file(), start);
    if (!before || (start != end && assembler::is_digit(text[start]))) return {};
    return {scope.range_between(start, end),
            Completer(scope, words, start).complete(has_sigil ? text[start] : '\0', *before)};
}

}  // namespace joist::lsp
