// A stretch of the Code chunk of a .beam file, decoded into BEAM's instructions and operands but
// not yet lowered. One thread at a time may use it.
#pragma once

#include <span>
#include <vector>

#include "loader/beam/file_tables.hpp"
#include "loader/beam/opcodes.hpp"

namespace joist::beam {

struct Arg {
    enum class Kind : std::uint8_t {
        number,
        constant,  // value: an immediate or a literal term
        x,
        y,
        float_register,
        label,  // 0 stands for none
        list,   // its elements follow the instruction's other operands
        heap_need,
    };

    Kind kind;
    std::uint64_t value;

    Term term() const { return Term::from_bits(value); }
    bool is(Term constant) const { return kind == Kind::constant && term() == constant; }
    bool operator==(const Arg&) const = default;
};

struct Instruction {
    Op op;
    std::span<const Arg> args;

    const Arg& operator[](std::size_t index) const { return args[index]; }
    // The elements of the last operand.
    std::span<const Arg> list() const { return args.subspan(info(op).operands); }
};

class Code {
public:
    // Reads to the end of `in`, which index_functions() has stepped through.
    Code(Chunk in, const FileTables& tables, LiteralPool& pool);
    Code(const Code&) = delete;
    Code& operator=(const Code&) = delete;

    std::span<const Instruction> instructions() const { return instructions_; }

private:
    Arg read_arg(Chunk& in);
    Arg read_extended(Chunk& in, std::uint64_t kind);

    const FileTables& tables_;
    LiteralPool& pool_;
    std::vector<Arg> args_;
    std::vector<Instruction> instructions_;
};

}  // namespace joist::beam
