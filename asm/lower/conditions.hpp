// The comparisons and type tests of `if` and `when`.
#pragma once

#include "asm/lower/line.hpp"

namespace joist::assembler {

class Condition {
public:
    // Reads a condition, and emits the instructions that build its operands.
    Condition(Line& line, ValueBuilder values);

    void jump_if(FunctionBuilder& out, bool outcome, Operand target) const;

private:
    void read_test(Line& line, ValueBuilder& values);

    Opcode opcode_ = Opcode::if_type;
    bool jumps_if_true_ = true;  // whether `opcode_` jumps when the condition holds
    std::array<Operand, 2> operands_;
};

// Throws a SourceError if there is no type test of that name.
Operand type_test_named(const Token& name);

}  // namespace joist::assembler
