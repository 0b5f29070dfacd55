// One statement while it is being lowered. Reading from it throws SourceError at a mistake.
#pragma once

#include "asm/lower/values.hpp"

namespace joist::assembler {

struct Line {
    Line(FunctionBuilder& builder, const Statement& statement)
        : out(builder), reader(statement), parser(reader, builder.module().terms) {}

    Operand value() { return ValueBuilder(out).operand(parser.value()); }
    Operand label() {
        return out.named_label(reader.expect(Token::Kind::label, "a label, such as `@done`"));
    }
    // Absent unless `else @label` comes next.
    Operand else_label() { return reader.accept("else") ? label() : Operand{}; }

    FunctionBuilder& out;
    TokenReader reader;
    TermParser parser;
};

}  // namespace joist::assembler
