#include "tools/language_server/navigation.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <system_error>

namespace joist::lsp {
namespace {

using assembler::Statement;
using assembler::Token;

// A token, with those around it in its statement.
struct TokenInStatement {
    // Past either end of the statement, it gives a token of the kind `end`.
    Token operator[](std::ptrdiff_t distance) const {
        const std::size_t at = index + static_cast<std::size_t>(distance);
        return at < statement->tokens.size() ? statement->tokens[at] : Token();
    }
    std::span<const Token> after() const { return std::span(statement->tokens).subspan(index + 1); }

    const Statement* statement;
    std::size_t index;
};

// A cursor that stands just behind a name is taken to be on it.
std::optional<TokenInStatement> token_at(const assembler::LexedFile& file, std::size_t offset) {
    std::optional<TokenInStatement> found;
    for (const Statement& statement : file.statements()) {
        for (std::size_t i = 0; i < statement.tokens.size(); ++i) {
            const Token& token = statement.tokens[i];
            if (token.span.offset > offset) return found;
            if (token.kind != Token::Kind::symbol && token.kind != Token::Kind::format_text &&
                offset <= token.span.offset + token.span.size)
                found = {&statement, i};
        }
    }
    return found;
}

std::vector<Symbol> named(std::vector<Symbol> symbols, Symbol::Kind kind, std::string_view name) {
    std::erase_if(symbols,
                  [&](const Symbol& symbol) { return symbol.kind != kind || symbol.name != name; });
    return symbols;
}

bool names_a_function(const TokenInStatement& at) {
    if (at[1].is("/")) return at[2].kind == Token::Kind::number;
    return at[1].is("(") && (starts_a_call(at[-1]) || at[-1].is("fn") || at[-1].is(":"));
}

bool names_a_module(const TokenInStatement& at) {
    return at[-1].is(".module") || (at[1].is(":") && (starts_a_call(at[-1]) || at[-1].is("fun") ||
                                                      at.statement->first().is(".import")));
}

// While the arguments are being written, the function may have any arity.
std::vector<Symbol> functions_named_at(const Scope& scope, const TokenInStatement& at,
                                       const std::string& name) {
    std::vector<Symbol> candidates;
    if (!at[-1].is(":")) {
        candidates = scope.symbols_at(at[0].span.offset);
    } else if (const std::optional<std::string> module = atom_in(at[-2])) {
        candidates = scope.symbols_of_module(*module);
    }
    candidates = named(std::move(candidates), Symbol::Kind::function, name);
    const std::optional<std::uint32_t> arity = arity_in(at.after());
    const auto differs = [arity](const Symbol& symbol) { return symbol.arity != arity; };
    if (!std::ranges::all_of(candidates, differs)) std::erase_if(candidates, differs);
    return candidates;
}

// Nothing if the token cannot be the name of a symbol.
std::optional<std::vector<Symbol>> symbols_named_at(const Scope& scope,
                                                    const TokenInStatement& at) {
    using Kind = Symbol::Kind;
    const Token token = at[0];
    const auto in_scope = [&](Kind kind, std::string_view name) {
        return named(scope.symbols_at(token.span.offset), kind, name);
    };
    if (at[-1].is(".const")) return in_scope(Kind::constant, '?' + std::string(token.text));
    if (at[-1].is(".macro")) return in_scope(Kind::macro, '?' + std::string(token.text));
    if (token.kind == Token::Kind::label) return in_scope(Kind::label, token.text);
    if (token.kind == Token::Kind::name) return in_scope(Kind::named_register, token.text);
    if (token.kind == Token::Kind::defined_name) {
        const bool is_macro = at[1].is("(") && (at.index == 0 || at[-1].is("->"));
        return in_scope(is_macro ? Kind::macro : Kind::constant, token.text);
    }
    const std::optional<std::string> atom = atom_in(token);
    if (!atom) return std::nullopt;
    if (names_a_function(at)) return functions_named_at(scope, at, *atom);
    if (names_a_module(at)) return named(scope.symbols_of_module(*atom), Kind::module, *atom);
    return std::nullopt;
}

// No word is reserved, so the same one may be a mere atom in another place.
bool is_used_as(LanguageWord::Kind kind, const TokenInStatement& at) {
    using Kind = LanguageWord::Kind;
    if (kind == Kind::directive) return true;
    if (kind == Kind::type_test) return at[1].is("(") || at.index == 1;
    if (at[1].is("->") || at[1].is("=") || at[1].is(",") || at[1].is("=>") || at[1].closes())
        return false;
    const bool starts_an_operation = at.index == 0 || at[-1].is("=") || at[-1].is("->");
    if (starts_an_operation) return true;
    if (kind == Kind::instruction || at[1].kind == Token::Kind::end) return false;
    return kind != Kind::statement || at[1].kind == Token::Kind::label || at[-1].is("else");
}

}  // namespace

bool starts_a_call(const Token& token) {
    return token.is("call") || token.is("tail") || token.is("spawn") || token.is("spawn_link");
}

Meaning meaning_at(const Scope& scope, std::span<const LanguageWord> words, Position position) {
    const std::optional<TokenInStatement> at = token_at(scope.file(), scope.offset_of(position));
    if (!at) return {};
    const Token token = (*at)[0];
    const Workspace& workspace = scope.workspace();
    Meaning meaning{
        scope.range_between(token.span.offset, token.span.offset + token.span.size), {}, {}};
    if (const auto included = scope.file().included_by(*at->statement)) {
        if (!workspace.lex_with_includes(*included).empty())
            meaning.definitions.push_back({workspace.uri_of(*included), {}});
    }
    if (const std::optional<std::vector<Symbol>> symbols = symbols_named_at(scope, *at)) {
        for (const Symbol& symbol : *symbols) {
            if (!symbol.explanation.code.empty())
                meaning.explanations.push_back(symbol.explanation);
            if (symbol.file != nullptr)
                meaning.definitions.push_back(
                    workspace.location_of(symbol.file->place(symbol.span)));
        }
        return meaning;
    }
    for (const LanguageWord& word : words) {
        if (token.is(word.spelling) && is_used_as(word.kind, *at))
            meaning.explanations = word.explanations;
    }
    return meaning;
}

}  // namespace joist::lsp
