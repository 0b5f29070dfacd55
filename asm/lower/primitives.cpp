#include "asm/lower/primitives.hpp"

#include <fmt/core.h>

#include "asm/lower/instruction_form.hpp"
#include "asm/syntax/segment_syntax.hpp"
#include "asm/syntax/test_syntax.hpp"

namespace joist::assembler {
namespace {

using isa::Role;

Operand function(Line& line, Role role) {
    const Signature named = line.parser.signature();
    if (named.module.has_value() != (role == Role::import)) {
        throw SourceError(named.span, role == Role::import
                                          ? "this must name a module, as in `m:f/1`"
                                          : "this must be a function of this module");
    }
    ModuleScope& module = line.out.module();
    return role == Role::import ? module.import(named) : module.function(named);
}

Operand operand(Line& line, Role role) {
    switch (role) {
    case Role::exchanged: {
        const Token& name = line.reader.expect(Token::Kind::name, "a register");
        if (name.text == "_") throw SourceError(name.span, "`_` has no value to read");
        return line.out.read(name.text, name.span);
    }
    case Role::constant: return Operand::constant(line.parser.constant().value);
    case Role::label: return line.label();
    case Role::number: return Operand::number(line.parser.number("a count", max_tuple_arity));
    case Role::type_test:
        return Operand::number(static_cast<std::uint64_t>(type_test_named(
            line.reader.expect(Token::Kind::word, "a type test, such as `is_atom`"))));
    case Role::segment: return Operand::number(read_layout(line.reader).segment.pack());
    case Role::function:
    case Role::import: return function(line, role);
    default: return line.value();
    }
}

// How many operands there are before the line's end or its `else`, whatever they are.
std::size_t count_operands(const TokenReader& reader) {
    std::size_t commas = 0;
    std::size_t depth = 0;
    std::size_t ahead = 0;
    for (; reader.peek(ahead).kind != Token::Kind::end; ++ahead) {
        const Token& token = reader.peek(ahead);
        if (depth == 0 && token.is("else")) break;
        if (depth == 0 && token.is(",")) ++commas;
        if (token.opens()) ++depth;
        if (token.closes() && depth > 0) --depth;
    }
    return ahead == 0 ? 0 : commas + 1;
}

void check_destinations(const Token& name, const isa::InstructionInfo& info, std::size_t given) {
    if (given == info.destinations()) return;
    throw SourceError(name.span,
                      info.destinations() == 0
                          ? fmt::format("{} gives no value", backquoted(name.text))
                          : fmt::format("{} needs {} before its `=`", backquoted(name.text),
                                        count_of(info.destinations(), "register")),
                      fmt::format("it is written `{}`", instruction_form(info)));
}

void check_count(const Token& name, const isa::InstructionInfo& info, std::size_t given) {
    const std::size_t unwritten = info.destinations() + (info.has_else() ? 1 : 0);
    if (info.accepts_count(given + unwritten)) return;
    const std::size_t fixed = info.operands.size() - unwritten;
    const std::string more =
        info.repeated.empty() ? "" : fmt::format(" and then groups of {}", info.repeated.size());
    throw SourceError(name.span,
                      fmt::format("{} takes {}{}, not {}", backquoted(name.text),
                                  count_of(fixed, "operand"), more, given),
                      fmt::format("it is written `{}`", instruction_form(info)));
}

}  // namespace

const isa::InstructionInfo* find_instruction(std::string_view name) {
    const auto* found = std::ranges::find(isa::instructions, name, &isa::InstructionInfo::name);
    return found != isa::instructions.end() ? found : nullptr;
}

SourceError unknown_instruction(const Token& word) {
    std::vector<std::string> known{"if",    "else",  "while",      "for",     "goto",
                                   "match", "spawn", "spawn_link", "receive", "switch",
                                   "try",   "catch", "end"};
    for (const isa::InstructionInfo& info : isa::instructions) known.emplace_back(info.name);
    std::string hint = did_you_mean(word.text, known);
    if (word.is("return")) hint = "did you mean `ret`?";
    if (word.is("elif") || word.is("elsif") || word.is("elseif")) hint = "write `else if`";
    if (word.is("case")) hint = "write `switch TERM`, with no `of`";
    if (word.is("break") || word.is("continue")) hint = "write `goto @label`";
    return {word.span, fmt::format("unknown instruction {}", backquoted(word.text)), hint};
}

void lower_primitive(Line& line, const isa::InstructionInfo& info,
                     std::vector<Operand> destinations) {
    TokenReader& reader = line.reader;
    const Token& name = reader.take();
    check_destinations(name, info, destinations.size());
    if (reader.peek().is("(") && reader.peek(1).is(")")) {
        reader.take();
        reader.take();
    } else if (reader.at_end() && !destinations.empty() && !info.repeated.empty()) {
        throw SourceError(
            name.span,
            fmt::format("{} is an instruction, and has no operands here", backquoted(name.text)),
            fmt::format("the atom is written `'{}'`", name.text));
    }
    const std::size_t given = count_operands(reader);
    // For `add A B`, it helps more to report the missing comma than the number of operands.
    if (given == 0) check_count(name, info, given);

    std::vector<Operand> operands = std::move(destinations);
    const std::size_t else_index = info.has_else() ? info.operands.size() - 1 : SIZE_MAX;
    for (std::size_t i = 0; i < given; ++i) {
        if (i != 0) reader.expect(",");
        if (operands.size() == else_index) operands.emplace_back();
        if (info.repeated.empty() && operands.size() >= info.operands.size()) break;
        operands.push_back(operand(line, info.role(operands.size())));
    }
    if (operands.size() == else_index) operands.emplace_back();
    const bool is_all_read = reader.at_end() || reader.peek().is("else");
    if (is_all_read || given > 1) check_count(name, info, given);
    if (!is_all_read) throw reader.unexpected("`,` or the end of the line");

    if (info.has_else()) {
        operands[else_index] = line.else_label();
        if (info.role(else_index) == Role::required_else && operands[else_index] == Operand{}) {
            throw reader.unexpected("`else` and a label");
        }
    }
    reader.expect_end();
    line.out.emit(info.opcode, std::move(operands));
}

}  // namespace joist::assembler
