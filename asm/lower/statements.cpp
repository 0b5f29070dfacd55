#include "asm/lower/statements.hpp"

#include <fmt/core.h>

#include "asm/lower/calls.hpp"
#include "asm/lower/conditions.hpp"
#include "asm/lower/patterns.hpp"
#include "asm/lower/primitives.hpp"
#include "vm/assert.hpp"

namespace joist::assembler {
namespace {

using TokenKind = Token::Kind;

constexpr auto keywords = std::to_array<std::string_view>(
    {"if", "goto", "match", "spawn", "spawn_link", "receive", "switch", "try", "catch", "end"});

SourceError unknown_instruction(const Token& word) {
    std::vector<std::string> known(keywords.begin(), keywords.end());
    for (const isa::InstructionInfo& info : isa::instructions) known.emplace_back(info.name);
    return {word.span, fmt::format("unknown instruction {}", backquoted(word.text)),
            word.is("return") ? "did you mean `ret`?" : did_you_mean(word.text, known)};
}

// `call f/1` is the bare instruction, and `call f(A)` passes its arguments too.
bool is_bare_call(const TokenReader& reader) { return reader.peek(2).is("/"); }

void lower_if(Line& line) {
    line.reader.take();
    const Condition condition(line, ValueBuilder(line.out));
    line.reader.expect("goto");
    const Operand target = line.label();
    line.reader.expect_end();
    condition.jump_if(line.out, true, target);
}

void lower_goto(Line& line) {
    line.reader.take();
    const Operand target = line.label();
    line.reader.expect_end();
    line.out.emit(Opcode::jump, {target});
}

void lower_match(Line& line) {
    FunctionBuilder& out = line.out;
    line.reader.take();
    const Operand subject = line.value();
    line.reader.expect(",");
    const Expression pattern = line.parser.pattern();
    Operand otherwise = line.else_label();
    line.reader.expect_end();
    if (otherwise.kind == Operand::Kind::absent) {
        otherwise = out.new_label();
        out.out_of_line([&] {
            out.place(otherwise);
            raise_tagged(out, "badmatch"_atom, subject);
        });
    }
    Bindings bindings;
    match_pattern(out, pattern, subject, otherwise, bindings);
    bindings.assign(out);
}

std::vector<Operand> read_destinations(Line& line) {
    std::vector<Operand> destinations;
    do {
        const Token& name = line.reader.expect(TokenKind::name, "a register");
        const Operand destination = line.out.written(name.text, name.span);
        if (std::ranges::find(destinations, destination) != destinations.end()) {
            throw SourceError(name.span,
                              fmt::format("{} is given two values", backquoted(name.text)));
        }
        destinations.push_back(destination);
    } while (line.reader.accept(","));
    line.reader.expect("=");
    return destinations;
}

// After a word, these can only go on with a term, or with a call that the term parser explains.
bool continues_a_term(const Token& next) {
    return next.kind == TokenKind::end || next.is("(") || next.is(":") || next.is("#");
}

void lower_assignment(Line& line, bool captures) {
    std::vector<Operand> destinations = read_destinations(line);
    const Token& first = line.reader.peek();
    const isa::InstructionInfo* info =
        first.kind == TokenKind::word && !first.is("call") ? find_instruction(first.text) : nullptr;
    if (info != nullptr && (info->destinations() > 0 || !continues_a_term(line.reader.peek(1)))) {
        return lower_primitive(line, *info, std::move(destinations));
    }
    if (destinations.size() > 1) {
        throw SourceError(first.span, "this gives one value, for one register",
                          "take a tuple apart with `match`");
    }
    if (first.is("call")) return lower_call(line, destinations[0]);
    if (first.is("spawn") || first.is("spawn_link")) return lower_spawn(line, destinations[0]);
    if (first.is("fun") && captures) return lower_closure(line, destinations[0]);
    for (const ActiveExtension& extension : line.out.module().extensions) {
        if (extension.reader->lower_assignment(line, destinations[0])) return;
        JOIST_ASSERT(&line.reader.peek() == &first);
    }
    const Token& second = line.reader.peek(1);
    const bool is_operator = second.kind == TokenKind::symbol && !second.opens();
    if (first.kind == TokenKind::word && !first.is("fun") && !continues_a_term(second) &&
        !is_operator) {
        throw unknown_instruction(first);
    }
    const Expression value = line.parser.value();
    line.reader.expect_end();
    ValueBuilder(line.out).build(destinations[0], value);
}

SourceError not_a_statement(const Statement& statement, const TokenReader& reader) {
    const Token& first = statement.first();
    if (first.kind == TokenKind::label) {
        return {first.span, "a label needs a colon after it",
                fmt::format("write `{}:`", first.text)};
    }
    if (first.opens() && statement.contains("=")) {
        return {first.span, "only a register can come before `=`",
                "take a term apart with `match Term, Pattern`"};
    }
    if (first.kind != TokenKind::word) return reader.unexpected("an instruction");
    if (reader.peek(1).is("=")) {
        return {first.span, "the name of a register starts with a capital letter"};
    }
    if (statement.tokens.size() == 2 && reader.peek(1).is(":")) {
        return {first.span, "a label starts with `@`", fmt::format("write `@{}:`", first.text)};
    }
    if (reader.peek(1).is("(") || reader.peek(1).is(":")) {
        return {first.span, "a call starts with `call` or `tail`"};
    }
    return unknown_instruction(first);
}

}  // namespace

void raise_tagged(FunctionBuilder& out, Term tag, Operand culprit) {
    const Operand reason = out.temporary();
    out.emit(Opcode::tuple, {reason, Operand::constant(tag), culprit});
    out.emit(Opcode::raise, {Operand::constant("error"_atom), reason});
}

bool starts_a_computation(std::string_view word) {
    const isa::InstructionInfo* info = find_instruction(word);
    return (info != nullptr && info->destinations() > 0) || word == "call" || word == "spawn" ||
           word == "spawn_link";
}

void lower_statement(FunctionBuilder& out, const Statement& statement) {
    Line line(out, statement);
    const Token& first = statement.first();
    if (first.kind == TokenKind::name) return lower_assignment(line, statement.contains("with"));
    if (first.is("if")) return lower_if(line);
    if (first.is("goto")) return lower_goto(line);
    if (first.is("match")) return lower_match(line);
    if (first.is("spawn") || first.is("spawn_link")) return lower_spawn(line, std::nullopt);
    if (first.is("call") && !is_bare_call(line.reader)) return lower_call(line, std::nullopt);
    if (first.is("tail") && !is_bare_call(line.reader)) return lower_tail_call(line);
    const isa::InstructionInfo* info =
        first.kind == TokenKind::word ? find_instruction(first.text) : nullptr;
    if (info == nullptr || line.reader.peek(1).is("="))
        throw not_a_statement(statement, line.reader);
    lower_primitive(line, *info, {});
}

}  // namespace joist::assembler
