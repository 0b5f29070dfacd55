// The linker's peephole optimiser. It decides how each instruction of a verified function is to be
// linked, where that depends on the instructions around it. One thread at a time may use a plan.
// Nothing here changes a result, or the reason of an exception.
#pragma once

#include "loader/verifier.hpp"
#include "vm/interp/select/emitter.hpp"

namespace joist {

class LinkPlan {
public:
    struct Step {
        Hints hints;
        std::size_t instruction = 0;  // the one whose code goes here: its own, or a neighbour
        bool is_target = false;       // a label leads here
        bool is_absorbed = false;     // it needs no code, or a neighbour does its work
        std::vector<isa::Operand> operands;  // in place of its own, unless this is empty
    };

    // Makes the plan. Any new constants that the plan needs go in `literals`. With `keeps_moves`,
    // runs of moves stay as they are written.
    LinkPlan(const Image::Function& function, const FunctionFacts& facts, LiteralPool& literals,
             bool keeps_moves = false);

    const Step& operator[](std::size_t index) const { return steps_[index]; }
    const std::vector<isa::Operand>& operands(std::size_t index) const {
        return steps_[index].operands.empty() ? code_[index].operands : steps_[index].operands;
    }

private:
    // link_plan.cpp
    bool is_live(const isa::Operand& place, std::size_t index) const;
    // Whether the instruction at `index` has that opcode, and is reached only from the one before
    // it.
    bool follows(std::size_t index, isa::Opcode opcode) const;
    void join_record_test(std::size_t index);
    void find_map_shape(std::size_t index, LiteralPool& literals);
    void find_falling_case(std::size_t index);

    // moves.cpp
    void plan_moves();
    void rearrange(std::size_t first, std::size_t end);
    bool may_be_redirected(std::size_t index) const;

    // floats.cpp
    void plan_floats();
    bool mark_floats();
    void fold_into_user(std::size_t index);
    void fold_following_move(std::size_t index);
    void unbox(std::size_t index);

    const std::vector<Image::Instruction>& code_;
    const FunctionFacts& facts_;
    std::vector<Step> steps_;
};

}  // namespace joist
