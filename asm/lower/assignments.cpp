#include "asm/lower/assignments.hpp"

#include <fmt/core.h>

#include "asm/lower/calls.hpp"
#include "asm/lower/patterns.hpp"
#include "asm/lower/primitives.hpp"
#include "asm/syntax/test_syntax.hpp"
#include "vm/assert.hpp"

namespace joist::assembler {
namespace {

std::vector<Operand> read_destinations(Line& line) {
    std::vector<Operand> destinations;
    do {
        const Token& name = line.reader.expect(Token::Kind::name, "a register");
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
    return next.kind == Token::Kind::end || next.is("(") || next.is(":") || next.is("#") ||
           is_comparison(next);
}

// Null unless the name of an instruction comes next, and is not the start of a term.
const isa::InstructionInfo* instruction_at(const TokenReader& reader) {
    const Token& first = reader.peek();
    if (first.kind != Token::Kind::word || first.is("call")) return nullptr;
    if (first.is("self") && reader.peek(1).is("(") && is_comparison(reader.peek(3))) return nullptr;
    const isa::InstructionInfo* info = find_instruction(first.text);
    if (info == nullptr) return nullptr;
    return info->destinations() > 0 || !continues_a_term(reader.peek(1)) ? info : nullptr;
}

// Lowers a call, a spawn, a closure, or a form that an extension adds. False if it is none of them.
bool lower_computation(Line& line, Operand destination, bool captures) {
    const Token& first = line.reader.peek();
    if (first.is("call")) {
        lower_call(line, destination);
    } else if (first.is("spawn") || first.is("spawn_link")) {
        lower_spawn(line, destination);
    } else if (first.is("fun") && captures) {
        lower_closure(line, destination);
    } else {
        return std::ranges::any_of(line.out.module().extensions,
                                   [&](const ActiveExtension& extension) {
                                       JOIST_ASSERT(&line.reader.peek() == &first);
                                       return extension.reader->lower_assignment(line, destination);
                                   });
    }
    return true;
}

// Lowers what follows the `=`. If that is only a term, it emits nothing, and gives the term.
std::optional<Expression> lower_right_side(Line& line, std::vector<Operand> destinations,
                                           bool captures) {
    const Token& first = line.reader.peek();
    if (const isa::InstructionInfo* info = instruction_at(line.reader)) {
        lower_primitive(line, *info, std::move(destinations));
        return std::nullopt;
    }
    if (destinations.size() > 1) {
        throw SourceError(first.span, "this gives one value, for one register",
                          "take a tuple apart with a pattern, as in `{A, B} = ...`");
    }
    if (lower_computation(line, destinations[0], captures)) return std::nullopt;
    const Token& second = line.reader.peek(1);
    const bool is_operator = second.kind == Token::Kind::symbol && !second.opens();
    if (first.kind == Token::Kind::word && !first.is("fun") && !continues_a_term(second) &&
        !is_operator && !is_negation(first, second, line.reader.peek(2))) {
        throw unknown_instruction(first);
    }
    Expression value = line.parser.value();
    line.reader.expect_end();
    return value;
}

// `total = 0` and `?LIMIT = 5` are patterns, but were surely meant to set a register.
void refuse_mistaken_pattern(const Token& left, const TokenReader& right) {
    if (left.span.expansion != 0) return;
    const isa::InstructionInfo* info = instruction_at(right);
    const bool is_number =
        info != nullptr
            ? info->opcode >= Opcode::add && info->opcode <= Opcode::bnot
            : right.peek().kind == Token::Kind::number && right.peek(1).kind == Token::Kind::end;
    if (left.kind == Token::Kind::defined_name && is_number && info == nullptr) {
        throw SourceError(left.span, "a constant cannot be assigned to");
    }
    const bool is_outcome =
        left.is("ok") || left.is("error") || left.is("true") || left.is("false");
    if (left.kind == Token::Kind::word && is_number && !is_outcome) {
        throw SourceError(left.span, "the name of a register starts with a capital letter");
    }
}

// `equals` is the index of the last `=`. Any others join parts of the pattern.
void lower_pattern_assignment(FunctionBuilder& out, const Statement& statement,
                              std::size_t equals) {
    const Statement left = statement.part(0, equals);
    Line left_line(out, left);
    const Expression pattern = left_line.parser.pattern();
    if (!left_line.reader.at_end()) throw left_line.reader.unexpected("`=`");

    std::size_t end = statement.tokens.size();
    Operand otherwise;
    if (statement.tokens[end - 2].is("else") && !statement.tokens.back().closes()) {
        otherwise = Line(out, statement.part(end - 2, end)).else_label();
        end -= 2;
    }
    const Statement right = statement.part(equals, end);
    Line line(out, right);
    line.reader.take();
    line.otherwise = otherwise;
    if (equals == 1 && otherwise == Operand{}) refuse_mistaken_pattern(left.first(), line.reader);
    Operand subject = out.temporary();
    if (const auto value = lower_right_side(line, {subject}, right.contains("with"))) {
        subject = ValueBuilder(out).operand(*value);
    }
    match_and_assign(out, pattern, subject, otherwise);
}

}  // namespace

bool is_assignment(const Statement& statement) {
    const Token::Kind kind = statement.first().kind;
    if (kind == Token::Kind::name) return true;
    const std::size_t equals = find_outside_brackets(statement.tokens, "=");
    if (equals == 0 || equals == statement.tokens.size()) return false;
    return kind != Token::Kind::word || equals == 1;
}

void lower_assignment(FunctionBuilder& out, const Statement& statement) {
    const std::vector<Token>& tokens = statement.tokens;
    std::size_t last = 0;
    std::size_t count = 0;
    for (std::size_t at = find_outside_brackets(tokens, "="); at < tokens.size();
         at = find_outside_brackets(tokens, "=", at + 1)) {
        last = at;
        ++count;
    }
    if (statement.first().kind != Token::Kind::name || count > 1) {
        return lower_pattern_assignment(out, statement, last);
    }
    Line line(out, statement);
    std::vector<Operand> destinations = read_destinations(line);
    const Operand first = destinations[0];
    if (const auto value =
            lower_right_side(line, std::move(destinations), statement.contains("with"))) {
        ValueBuilder(out).build(first, *value);
    }
}

}  // namespace joist::assembler
