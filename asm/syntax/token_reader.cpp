#include "asm/syntax/token_reader.hpp"

#include <fmt/core.h>

#include <array>

namespace joist::assembler {
namespace {

// What to write for a token that other languages would have here.
std::string habit_hint(const Token& token) {
    constexpr auto hints = std::to_array<std::pair<std::string_view, std::string_view>>({
        {"+", "arithmetic is an instruction, as in `C = add A, B`"},
        {"-", "arithmetic is an instruction, as in `C = sub A, B`"},
        {"*", "arithmetic is an instruction, as in `C = mul A, B`"},
        {"!", "a message is sent with `send Pid, Message`"},
        {"<=", "write `=<`"},
        {"!=", "write `/=`, or `=/=` to compare exactly"},
        {"and", "tests that must all hold have commas between them"},
        {"andalso", "tests that must all hold have commas between them"},
        {"or", "give each test an `if`, an `else if` or a clause of its own"},
        {"orelse", "give each test an `if`, an `else if` or a clause of its own"},
        {"||", "give each test an `if` or an `else if` of its own; to make a list, use `for`"},
        {"++", "join text with `f\"{A}{B}\"`, and lists with `call lists:append(A, B)`"},
        {"//", "a comment starts with `%`"},
        {"#", "a comment starts with `%`"},
        {"with", "a fun that captures values needs its own line: `F = fun f/2 with A`"},
    });
    for (const auto& [spelling, hint] : hints) {
        if (token.is(spelling)) return std::string(hint);
    }
    return {};
}

}  // namespace

TokenReader::TokenReader(const Statement& statement) : tokens_(statement.tokens) {
    if (statement.is_damaged) throw SourceError::consequence();
    end_.span = tokens_.back().span;
    end_.span.offset += std::exchange(end_.span.size, 0);
}

bool TokenReader::accept(std::string_view spelling) {
    if (!peek().is(spelling)) return false;
    ++next_;
    return true;
}

void TokenReader::expect(std::string_view spelling) {
    if (!accept(spelling)) throw unexpected(backquoted(spelling));
}

const Token& TokenReader::expect(Token::Kind kind, std::string_view wanted) {
    if (peek().kind == kind) return take();
    const bool lacks_sign = kind == Token::Kind::label && peek().kind == Token::Kind::word;
    throw unexpected(wanted, lacks_sign ? fmt::format("did you mean `@{}`?", peek().text) : "");
}

void TokenReader::expect_end() const {
    if (!at_end()) throw unexpected("the end of the line");
}

SourceError TokenReader::unexpected(std::string_view wanted, std::string hint) const {
    return {peek().span,
            fmt::format("expected {}, found {}", wanted,
                        at_end() ? "the end of the line" : backquoted(peek().text)),
            hint.empty() ? habit_hint(peek()) : std::move(hint)};
}

}  // namespace joist::assembler
