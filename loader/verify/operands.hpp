// Checks each instruction by itself, against the instruction table. The later passes rely on this,
// and use operands as indexes without checking them. One thread at a time may use a checker.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "loader/image.hpp"
#include "loader/verify/error_list.hpp"

namespace joist::verification {

// How many registers and labels a function uses, counting the registers that its calls read without
// naming them.
struct Extent {
    std::uint32_t x_count = 0;
    std::uint32_t y_count = 0;
    std::size_t labels = 0;  // label operands
};

// How many registers, from X0 upwards, a checked instruction reads without naming them.
inline std::uint32_t implicit_reads(const Image& image, const Image::Function& function,
                                    const Image::Instruction& instruction) {
    if (instruction.opcode == isa::Opcode::no_clause) return function.arity;
    if (!isa::info(instruction.opcode).has(isa::calls)) return 0;
    const isa::Operand& last = instruction.operands.back();
    if (last.kind == isa::Operand::Kind::function) return image.functions[last.value].arity;
    if (last.kind == isa::Operand::Kind::import) return image.imports[last.value].arity;
    return static_cast<std::uint32_t>(last.value);
}

class OperandChecker {
public:
    OperandChecker(const Image& image, ErrorList& report);

    // Empty if the function's code is unfit for the later passes.
    std::optional<Extent> check(const Image::Function& function);

private:
    void check_instruction(const Image::Instruction& instruction);
    // What the operand should have been, or null if it is right.
    const char* fault_of(isa::Role role, const isa::Operand& operand);
    const char* fault_of_register(const isa::Operand& operand);
    const char* fault_of_label(const isa::Operand& operand);
    void check_destinations(const Image::Instruction& instruction);
    void check_counts(const Image::Instruction& instruction);
    void check_guard(std::size_t import, std::size_t sources);

    const Image& image_;
    ErrorList& report_;
    std::vector<bool> known_guards_;  // by import: looked up already, and found to be a guard
    std::size_t code_size_ = 0;
    std::uint32_t at_ = 0;
    Extent extent_;
};

}  // namespace joist::verification
