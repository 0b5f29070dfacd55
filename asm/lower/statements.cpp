#include "asm/lower/statements.hpp"

#include <fmt/core.h>

#include "asm/lower/assignments.hpp"
#include "asm/lower/calls.hpp"
#include "asm/lower/conditions.hpp"
#include "asm/lower/patterns.hpp"
#include "asm/lower/primitives.hpp"
#include "asm/syntax/test_syntax.hpp"

namespace joist::assembler {
namespace {

using TokenKind = Token::Kind;

// `call f/1` is the bare instruction, and `call f(A)` passes its arguments too.
bool is_bare_call(const TokenReader& reader) { return reader.peek(2).is("/"); }

void lower_if(Line& line) {
    line.reader.take();
    const std::vector<Expression> conditions = read_conditions(line);
    line.reader.expect("goto");
    const Operand target = line.label();
    line.reader.expect_end();
    jump_if(ValueBuilder(line.out), conditions, true, target);
}

void lower_goto(Line& line) {
    line.reader.take();
    const Operand target = line.label();
    line.reader.expect_end();
    line.out.emit(Opcode::jump, {target});
}

void lower_match(Line& line) {
    line.reader.take();
    const Operand subject = line.value();
    line.reader.expect(",");
    const Expression pattern = line.parser.pattern();
    const Operand otherwise = line.else_label();
    line.reader.expect_end();
    match_and_assign(line.out, pattern, subject, otherwise);
}

// `ret Total == 5` looks like an assertion, but `joist test` does not read what a test returns.
void warn_of_returned_test(const Line& line, const Statement& statement) {
    const TokenReader& reader = line.reader;
    const auto is_outer_comparison = [&statement](const Token& token) {
        return is_comparison(token) &&
               find_outside_brackets(statement.tokens, token.text) < statement.tokens.size();
    };
    if (reader.peek(1).is("false") || is_negation(reader.peek(1), reader.peek(2), reader.peek(3)) ||
        (reader.peek(1).text.starts_with("is_") && reader.peek(2).is("(")) ||
        std::ranges::any_of(statement.tokens, is_outer_comparison)) {
        line.out.module().reporter.warning(
            {statement.span(), "a test passes whatever it returns, even `false`",
             "state what is expected with a pattern, as in `true = A == B`"});
    }
}

SourceError not_a_statement(const Statement& statement, const TokenReader& reader) {
    const Token& first = statement.first();
    if (first.kind == TokenKind::label) {
        return {first.span, "a label needs a colon after it",
                fmt::format("write `{}:`", first.text)};
    }
    if (first.kind != TokenKind::word) return reader.unexpected("an instruction");
    if (statement.tokens.size() == 2 && reader.peek(1).is(":")) {
        return {first.span, "a label starts with `@`", fmt::format("write `@{}:`", first.text)};
    }
    if (reader.peek(1).is("(") || reader.peek(1).is(":")) {
        return {first.span, "a call starts with `call` or `tail`"};
    }
    SourceError unknown = unknown_instruction(first);
    if (statement.tokens.size() == 1 && unknown.suggestion.empty()) {
        unknown.suggestion =
            fmt::format("a label is written `@{0}`, and `ret {0}` returns the atom", first.text);
    }
    return unknown;
}

}  // namespace

bool starts_a_computation(std::string_view word) {
    const isa::InstructionInfo* info = find_instruction(word);
    return (info != nullptr && info->destinations() > 0) || word == "call" || word == "spawn" ||
           word == "spawn_link";
}

void lower_statement(FunctionBuilder& out, const Statement& statement) {
    Line line(out, statement);
    const Token& first = statement.first();
    if (statement.contains("->")) {
        if (statement.contains("fun")) {
            throw SourceError(first.span, "a fun has no body of its own",
                              "define a function with `fn`, and write `fun f/1`, or "
                              "`F = fun f/2 with A` to capture a value");
        }
        throw SourceError(first.span, "a clause belongs in a `receive`, a `switch` or a `catch`");
    }
    if (is_assignment(statement)) return lower_assignment(out, statement);
    if (find_outside_brackets(statement.tokens, "!") < statement.tokens.size() && first.is("self"))
        throw SourceError(first.span, "a message is sent with `send self(), Message`");
    if (first.is("ret") && out.is_test()) warn_of_returned_test(line, statement);
    if (first.is("if")) return lower_if(line);
    if (first.is("goto")) return lower_goto(line);
    if (first.is("match")) return lower_match(line);
    if (first.is("spawn") || first.is("spawn_link")) return lower_spawn(line, std::nullopt);
    if (first.is("call") && !is_bare_call(line.reader)) return lower_call(line, std::nullopt);
    if (first.is("tail") && !is_bare_call(line.reader)) return lower_tail_call(line);
    const isa::InstructionInfo* info =
        first.kind == TokenKind::word ? find_instruction(first.text) : nullptr;
    if (info == nullptr) throw not_a_statement(statement, line.reader);
    lower_primitive(line, *info, {});
}

}  // namespace joist::assembler
