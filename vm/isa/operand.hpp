// One operand of an instruction.
#pragma once

#include <cstdint>

#include "vm/term/term.hpp"

namespace joist::isa {

struct Operand {
    // The numbers are part of the file format.
    enum class Kind : std::uint8_t {
        absent,    // an else label that was left out
        x,         // value: the register's number
        y,         // value: the slot's number
        constant,  // value: an immediate or a literal term
        label,     // value: the index of an instruction in the same function
        number,    // value: a number, a TypeTest or a packed Segment, as the Role says
        function,  // value: an index into the module's functions
        import,    // value: an index into the module's imports
    };

    Kind kind = Kind::absent;
    std::uint64_t value = 0;

    static constexpr Operand x(std::uint64_t n) { return {Kind::x, n}; }
    static constexpr Operand y(std::uint64_t n) { return {Kind::y, n}; }
    static constexpr Operand constant(Term term) { return {Kind::constant, term.bits()}; }
    static constexpr Operand label(std::uint64_t index) { return {Kind::label, index}; }
    static constexpr Operand number(std::uint64_t n) { return {Kind::number, n}; }
    static constexpr Operand function(std::uint64_t index) { return {Kind::function, index}; }
    static constexpr Operand import(std::uint64_t index) { return {Kind::import, index}; }

    constexpr bool is_register() const { return kind == Kind::x || kind == Kind::y; }
    constexpr Term term() const { return Term::from_bits(value); }
    constexpr bool operator==(const Operand&) const = default;
};

}  // namespace joist::isa
