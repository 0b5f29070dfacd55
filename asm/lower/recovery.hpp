// Goes on lowering a function after a mistake in one of its statements.
#pragma once

#include "asm/lower/function_builder.hpp"

namespace joist::assembler {

// An operand for the instructions that stand in for a statement with a mistake.
inline Operand no_value() { return Operand::constant(Term::nil()); }

// Makes the label reachable, and the next instruction too.
inline void may_jump(FunctionBuilder& out, Operand label) {
    out.emit(Opcode::if_same, {no_value(), no_value(), label});
}

// Calls `lower` for the statement, and says whether it went without a mistake. After a mistake, the
// statement is taken to set the registers and reach the labels that it names, so that nothing else
// is reported on its account.
template <class Lower>
bool guarded(FunctionBuilder& out, const Statement& statement, Lower lower) {
    out.begin_statement(statement);
    try {
        lower();
        return true;
    } catch (const SourceError& mistake) {
        out.module().reporter.error(mistake);
    }
    for (const Token& token : statement.tokens) {
        if (token.kind == Token::Kind::name) out.allow_unset(token);
        if (token.kind == Token::Kind::label && out.is_label_here(token)) {
            may_jump(out, out.named_label(token));
        }
    }
    return false;
}

}  // namespace joist::assembler
