#include "tools/language_server/symbols.hpp"

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

#include "asm/syntax/block_parser.hpp"
#include "asm/syntax/quoted_text.hpp"

namespace joist::lsp {
namespace {

using assembler::LexedFile;
using assembler::Statement;
using assembler::Token;

bool is_function_head(const Statement& statement) {
    return assembler::block_kind(statement.tokens) == assembler::Block::Kind::function;
}

// The statement as it is written, under the comment that stands right above it. `free_from` is the
// first line that no earlier statement takes.
std::string with_its_comment(const LexedFile& file, const Statement& statement,
                             std::uint32_t free_from) {
    constexpr std::uint32_t most_lines = 30;  // of the comment, and again of the statement
    constexpr std::size_t most_bytes = 300;   // of a line
    const auto is_comment = [&file](std::uint32_t number) {
        const std::string_view line = file.line(number);
        return line.substr(std::min(line.find_first_not_of(" \t"), line.size())).starts_with('%');
    };
    const std::uint32_t own = file.line_of(statement.first().span);
    std::uint32_t first = own;
    while (first > free_from && own - first < most_lines && is_comment(first - 1)) --first;
    const std::uint32_t last = std::min(file.last_line_of(statement), own + most_lines);
    std::string text;
    for (std::uint32_t number = first; number <= last; ++number) {
        if (number != first) text += '\n';
        text += file.line(number).substr(0, most_bytes);
        if (file.line(number).size() > most_bytes) text += "...";
    }
    return text;
}

std::optional<Symbol> symbol_defined_by(const Statement& statement) {
    if (statement.tokens.size() < 2) return std::nullopt;
    const Token& first = statement.first();
    const Token& name = statement.tokens[1];
    if (first.is(".const") || first.is(".macro")) {
        if (name.kind != Token::Kind::word && name.kind != Token::Kind::name) return std::nullopt;
        return Symbol{first.is(".const") ? Symbol::Kind::constant : Symbol::Kind::macro,
                      '?' + std::string(name.text)};
    }
    if (!first.is(".module") && !is_function_head(statement)) return std::nullopt;
    const std::optional<std::string> atom = atom_in(name);
    if (!atom) return std::nullopt;
    if (first.is(".module")) return Symbol{Symbol::Kind::module, *atom};
    return Symbol{Symbol::Kind::function, *atom, arity_in(std::span(statement.tokens).subspan(2))};
}

}  // namespace

std::vector<Symbol> outer_symbols(const assembler::LexedFiles& files) {
    std::vector<Symbol> symbols;
    for (const auto& file : files) {
        std::uint32_t free_from = 1;
        for (const Statement& statement : file->statements()) {
            if (std::optional<Symbol> symbol = symbol_defined_by(statement)) {
                symbol->explanation.code = with_its_comment(*file, statement, free_from);
                symbol->file = file;
                symbol->span = statement.tokens[1].span;
                symbols.push_back(std::move(*symbol));
            }
            free_from = file->last_line_of(statement) + 1;
        }
    }
    return symbols;
}

std::vector<Symbol> exported_symbols(const assembler::LexedFiles& files) {
    std::set<std::pair<std::string, std::optional<std::uint32_t>>> exports;
    for (const auto& file : files) {
        for (const Statement& statement : file->statements()) {
            if (!statement.first().is(".export")) continue;
            const std::span tokens(statement.tokens);
            for (std::size_t i = 1; i + 2 < tokens.size(); ++i) {
                if (const std::optional<std::string> name = atom_in(tokens[i]))
                    exports.emplace(*name, arity_in(tokens.subspan(i + 1, 2)));
            }
        }
    }
    std::vector<Symbol> symbols = outer_symbols(files);
    std::erase_if(symbols, [&exports](const Symbol& symbol) {
        return symbol.kind == Symbol::Kind::function
                   ? !exports.contains({symbol.name, symbol.arity})
                   : symbol.kind != Symbol::Kind::module;
    });
    return symbols;
}

std::vector<Symbol> inner_symbols(const std::shared_ptr<const LexedFile>& file,
                                  std::size_t offset) {
    std::span<const Statement> body = file->statements();
    for (std::size_t i = 0; i < body.size(); ++i) {
        const Token& first = body[i].first();
        if (!is_function_head(body[i]) && !first.is(".macro") && !first.is(".endmacro")) continue;
        if (first.span.offset > offset) {
            body = body.first(i);
        } else {
            body = body.subspan(std::exchange(i, 0));
        }
    }
    std::vector<Symbol> symbols;
    std::set<std::string_view> seen{"_"};
    for (const Statement& statement : body) {
        if (statement.first().is(".const")) continue;
        const bool is_macro_head = statement.first().is(".macro");
        const bool defines_labels = is_macro_head || statement.first().kind == Token::Kind::label;
        // The name of a macro may look like that of a register.
        for (std::size_t i = is_macro_head ? 2 : 0; i < statement.tokens.size(); ++i) {
            const Token& token = statement.tokens[i];
            const bool is_label = token.kind == Token::Kind::label && defines_labels;
            if ((!is_label && token.kind != Token::Kind::name) || !seen.insert(token.text).second)
                continue;
            symbols.push_back(
                {.kind = is_label ? Symbol::Kind::label : Symbol::Kind::named_register,
                 .name = std::string(token.text),
                 .file = file,
                 .span = token.span});
        }
    }
    return symbols;
}

std::optional<std::string> atom_in(const Token& token) {
    try {
        if (token.is_atom()) return assembler::token_text(token);
    } catch (const assembler::SourceError&) {
        return std::nullopt;  // it has an escape that means nothing
    }
    return std::nullopt;
}

std::optional<std::uint32_t> arity_in(std::span<const Token> tokens) {
    if (tokens.size() < 2) return std::nullopt;
    std::uint32_t arity = 0;
    if (tokens[0].is("/")) {
        const std::string_view digits = tokens[1].text;
        const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), arity);
        return read.ec == std::errc() ? std::optional(arity) : std::nullopt;
    }
    if (!tokens[0].is("(")) return std::nullopt;
    if (tokens[1].closes()) return 0;
    std::size_t depth = 0;
    for (const Token& token : tokens) {
        if (token.opens()) ++depth;
        if (depth == 1 && token.is(",")) ++arity;
        if (token.closes() && --depth == 0) return arity + 1;
    }
    return std::nullopt;
}

}  // namespace joist::lsp
