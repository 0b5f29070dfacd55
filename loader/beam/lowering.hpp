// Lowers one BEAM function to Joist's instructions. Every failure is a LoweringError. It checks
// only what it must to read the function; whether the result is sound is for the verifier to say.
#pragma once

#include <map>
#include <unordered_map>

#include "loader/beam/code.hpp"
#include "loader/beam/symbolic_code.hpp"
#include "vm/term/segment.hpp"
#include "vm/term/type_test.hpp"

namespace joist::beam {

using isa::Opcode;
using isa::Operand;

// What the functions of a module share.
class ModuleLowering {
public:
    ModuleLowering(const FileTables& file_tables, Image& target)
        : tables(file_tables), image(target) {}

    // The image gets only the imports that its code uses.
    Operand import(const Image::Import& function);
    // Empties the image's imports, so that it gets only those of the code that is lowered next.
    void forget_imports();
    Operand function_at(std::uint64_t label) const;

    const FileTables& tables;
    Image& image;
    std::unordered_map<std::uint64_t, std::uint32_t> functions;  // by the label of their entry

private:
    std::map<std::array<std::uint64_t, 3>, std::size_t> imports_;
};

class Lowering {
public:
    // `head` is the function's code up to its `func_info`, and `body` is the rest.
    Lowering(ModuleLowering& module, std::span<const Instruction> head,
             std::span<const Instruction> body);

    std::vector<Image::Instruction> run() &&;

private:
    using In = const Instruction&;

    // lowering.cpp: each of these says whether the instruction was one of its own.
    bool lower_marker(In in);
    bool lower_frame(In in);
    // lower_tests.cpp
    bool lower_test(In in);
    void lower_type_test(In in, TypeTest test);
    void lower_switch(In in, Opcode opcode);
    // lower_data.cpp
    bool lower_data(In in);
    bool lower_map(In in);
    bool lower_float(In in);
    void lower_uncons(In in, Operand otherwise);
    // lower_calls.cpp
    bool lower_call(In in);
    bool lower_guard(In in);
    void call_import(const Image::Import& target, bool is_tail);
    void apply_guard(const Image::Import& target, std::span<const Arg> args, Arg fail, Arg to);
    bool returns_next();
    // lower_control.cpp
    bool lower_exception(In in);
    bool lower_receive(In in);
    void lower_catch(In in);
    Operand landing_pad_of(const Arg& target);
    void add_landing_pads();
    void raise_error(Term tag, Operand culprit);
    // lower_matching.cpp
    bool lower_matching(In in);
    void lower_commands(In in);
    void test_size(Operand cursor, std::uint64_t least, std::uint64_t unit, Operand otherwise);
    // lower_building.cpp
    bool lower_building(In in);
    void lower_segments(In in);
    void gather_puts(std::vector<Operand> operands);

    // Operands: lowering.cpp.
    Operand value(const Arg& arg) const;
    static std::uint64_t number(const Arg& arg);
    static Operand label(const Arg& arg);
    // The `else` label for a BEAM fail label. Where BEAM's is 0 it is left out, so that the
    // instruction raises.
    static Operand else_label(const Arg& arg);
    // The same for an instruction that must have a label. Where BEAM's is 0, the label leads to
    // code that raises `badarg`.
    Operand required_label(const Arg& arg);
    Operand label_of_badarg();
    void raise_badarg() {
        emit(Opcode::raise, {Operand::constant("error"_atom), Operand::constant("badarg"_atom)});
    }
    Operand new_label() { return Operand::label(next_label_++); }
    Operand scratch(std::size_t index = 0) const { return Operand::x(first_scratch_ + index); }
    Operand literal(Term term) const;
    Operand string(const Arg& offset, std::uint64_t bits) const;
    static Operand layout(SegmentType type, const Arg& flags, std::uint64_t unit);
    // The elements of the instruction's list, which come in groups of that size.
    static std::span<const Arg> groups(In in, std::size_t size);

    void emit(Opcode opcode, std::vector<Operand> operands) {
        out_.add({opcode, std::move(operands), location_});
    }
    // The instruction that is this far past the one being lowered, if it is an `op`.
    const Instruction* ahead(Op op, std::size_t distance = 1) const {
        return at_ + distance < body_.size() && body_[at_ + distance].op == op
                   ? &body_[at_ + distance]
                   : nullptr;
    }

    static constexpr std::size_t scratch_registers = 2;

    ModuleLowering& module_;
    std::span<const Instruction> head_;
    std::span<const Instruction> body_;
    std::size_t at_ = 0;
    SymbolicCode out_;
    Image::Location location_;
    // The X registers above BEAM's hold scratch values, and then the float registers.
    std::uint64_t first_scratch_ = 0;
    std::uint64_t next_label_ = std::uint64_t{1} << 56;  // above any in a file
    // BEAM's `raise` finds the class in the raw stack trace, so there it is {Class, Trace}.
    bool traces_hold_class_ = false;
    // For the label of each `try` or `catch`, its landing pad: a second label that only an
    // exception leads to, as the verifier requires of a handler.
    std::map<std::uint64_t, Operand> landing_pads_;
};

constexpr Operand constant(Term term) { return Operand::constant(term); }
constexpr Operand type_operand(TypeTest test) {
    return Operand::number(static_cast<std::uint64_t>(test));
}

// For a segment of a bitstring that has no flags, or no size, in BEAM's instruction.
constexpr Arg no_flags{Arg::Kind::number, 0};
constexpr Operand no_size = constant(Term::small(0));

}  // namespace joist::beam
