// Lays out one function: resolves its operands, routes every jump backwards through a safe point,
// and has the interpreter choose the operations.
#pragma once

#include <map>
#include <vector>

#include "loader/link/instrumenter.hpp"
#include "loader/plan/link_plan.hpp"

namespace joist {

// What the operands of a module's functions refer to.
struct LinkTargets {
    Module& module;
    std::vector<const Export*> imports;
    std::vector<Term> bare_closures;  // by function: the literal that captures nothing, once made
    bool has_switch_points;
    Instrumenter* instrumenter = nullptr;  // a debugger's
};

class FunctionLinker {
public:
    FunctionLinker(LinkTargets& targets, std::size_t index, const Image::Function& source,
                   const FunctionFacts& facts);

    // Is called twice: first to measure the code and find its labels, and then to write it. See
    // Emitter.
    void emit(Emitter& out);
    // The offset of the function's code.
    std::size_t entry() const { return entry_; }

private:
    void emit_instruction(Emitter& out, std::size_t position);
    void emit_jump(Emitter& out, std::size_t from, std::size_t to);
    void emit_loop(Emitter& out, std::size_t from, std::size_t to);
    bool emit_inverted(Emitter& out, std::size_t index);
    // The instruction at `index` with `operands_`, and the registers that are live at `live_at`.
    LinkedInstruction linked(const Emitter& out, std::size_t index, std::size_t live_at) const;
    void resolve_operands(const Emitter& out, std::size_t index);
    isa::Operand direct_label(const Emitter& out, std::size_t to) const;
    Term bare_closure(std::size_t function);

    LinkTargets& targets_;
    const Function& function_;
    const Image::Function& source_;
    const FunctionFacts& facts_;
    LinkPlan plan_;
    FunctionProbe* probe_ = nullptr;

    std::size_t entry_ = 0;
    // For each instruction, the offset of its code; for a `caught`, that of its site.
    std::vector<std::size_t> offsets_;
    // A conditional jump backwards may go through a `loop` operation at the function's end, which
    // is a safe point. These are the offsets of those operations, by the instruction that each
    // leads to.
    std::map<std::size_t, std::size_t> loops_;
    std::vector<isa::Operand> operands_;
};

}  // namespace joist
