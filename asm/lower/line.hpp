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
    // The label of the `else @label` that comes next, or else `otherwise`.
    Operand else_label() { return reader.accept("else") ? label() : otherwise; }

    FunctionBuilder& out;
    TokenReader reader;
    TermParser parser;
    // Absent, except on the right of a pattern's `=`, where it is the label of the pattern's
    // `else`.
    Operand otherwise;
};

}  // namespace joist::assembler
