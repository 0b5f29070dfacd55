// The assembler's intermediate representation (IR) of a function, between lowering and register
// allocation. It is like a function of an image, except that it may name any number of virtual
// registers.
#pragma once

#include <string_view>
#include <vector>

#include "asm/source/sources.hpp"
#include "loader/image.hpp"

namespace joist::assembler {

// A virtual register is an X operand with a number from here up.
constexpr std::uint64_t first_virtual = std::uint64_t{1} << 32;

constexpr bool is_virtual(const isa::Operand& operand) {
    return operand.kind == isa::Operand::Kind::x && operand.value >= first_virtual;
}

struct IrFunction {
    struct Register {
        std::string_view name;       // empty for one that lowering made up
        bool may_be_unset = false;   // a statement with a mistake in it may have meant to set it
        bool is_loop_state = false;  // it holds the rest of the list of a `for`
    };

    // Where an instruction came from.
    struct Origin {
        Span statement;
        std::vector<std::pair<std::uint64_t, Span>> reads;  // of named registers
        std::size_t position = 0;  // for RegisterNamer: its index before any was dropped
    };

    isa::Operand add_register(std::string_view name = {}) {
        registers.push_back({name});
        return isa::Operand::x(first_virtual + registers.size() - 1);
    }

    // Drops the instructions that are not to be kept. A label moves on to the next that is.
    void keep_only(const std::vector<bool>& kept);

    Image::Function function;
    std::vector<Origin> origins;  // one for each instruction
    std::vector<Register> registers;
    std::size_t parameter_moves = 0;  // the first instructions, which name the arguments
    // The instruction after the last statement, which must not be reachable.
    std::size_t past_end = 0;
};

}  // namespace joist::assembler
