// Gathers the instructions of one function, and knows its registers and labels.
#pragma once

#include <map>
#include <optional>

#include "asm/allocate/ir_function.hpp"
#include "asm/lint/notes.hpp"
#include "asm/lower/module_scope.hpp"

namespace joist::assembler {

using isa::Opcode;
using isa::Operand;

// The register that a name such as `X0` or `Y12` stands for. Throws SourceError past the last one.
std::optional<Operand> raw_register(std::string_view name, Span span);

// A method that looks up a name throws SourceError if there is no such thing.
class FunctionBuilder {
public:
    // Numbers the bodies of the function's `try` blocks from 1, in order. Region 0 is the code that
    // is outside every `try`.
    using Region = std::size_t;

    // Unless `notes` is null, it is filled in for the linter.
    FunctionBuilder(ModuleScope& module, std::uint32_t index, FunctionNotes* notes);

    ModuleScope& module() const { return module_; }
    // Whether it has the name and the arity of what `joist test` runs.
    bool is_test() const {
        return ir_.function.arity == 0 && atom_text(ir_.function.name).ends_with("_test");
    }

    // The instructions that follow belong to this statement.
    void begin_statement(const Statement& statement);
    void emit(Opcode opcode, std::vector<Operand> operands);

    // For the linter: the next instruction is the first of a statement or a clause; the latest one
    // is a call whose arguments were written out.
    void note_start(const Statement& statement);
    void note_written_arguments();

    Operand temporary() { return ir_.add_register(); }
    // A temporary that the head of a `for` sets, and that each later round reads.
    Operand loop_state();
    Operand read(std::string_view name, Span span);
    Operand written(std::string_view name, Span span) {
        return written({name, span, Mention::Use::assigned});
    }
    Operand written(const Mention& mention);
    void allow_unset(const Token& name);
    // Moves that argument into a virtual register. Nothing else may have been emitted yet.
    void take_argument(Operand destination, std::size_t index);

    // All the function's labels and regions are declared before any statement is lowered.
    Region declare_region(Region parent);
    void declare_label(const Token& name, Region region);
    void place_named(const Token& name);
    // The operand for a jump to that label. If the label is outside the current `try`, the operand
    // leads to code that ends the `try` first.
    Operand named_label(const Token& name);
    bool is_label_here(const Token& name) const;
    Operand new_label();
    void place(Operand label);

    // begin_try() enters the next region, in the order of declaration. end_try() leaves it, and
    // jumps to `after`.
    void begin_try(Operand handler);
    void end_try(Operand after);

    // What `emit_code` emits goes after the function's last statement, out of the usual path.
    template <class EmitCode>
    void out_of_line(EmitCode emit_code) {
        const bool was_out_of_line = std::exchange(is_out_of_line_, true);
        emit_code();
        is_out_of_line_ = was_out_of_line;
    }

    IrFunction finish(const Statement& end) &&;

private:
    // A name, with the use of a macro that it is written in (Span::expansion). Each use has its own
    // registers and labels.
    using Key = std::pair<std::string_view, std::uint32_t>;

    struct Section {
        std::vector<Image::Instruction> code;
        std::vector<IrFunction::Origin> origins;
        std::vector<InstructionNotes> notes;
    };
    struct LabelPosition {
        bool is_out_of_line = false;
        std::size_t index = 0;
    };
    struct NamedLabel {
        Operand label;
        Region region;
        Span span;
        bool is_used = false;
    };
    struct Exit {
        Operand from;
        Token to;
    };
    struct OpenTry {
        Region region;
        std::map<Key, Exit> exits;
    };

    Operand register_named(std::string_view name, Span span);
    void finish_notes();
    Region current_region() const { return tries_.empty() ? 0 : tries_.back().region; }

    ModuleScope& module_;
    FunctionNotes* notes_;
    PendingNotes pending_notes_;
    IrFunction ir_;
    std::array<Section, 2> sections_;  // in line, and aside
    bool is_out_of_line_ = false;
    Span statement_;
    Image::Location location_;
    std::map<std::uint64_t, Span> reads_;  // the latest of each register
    std::map<Key, Operand> registers_;
    std::vector<LabelPosition> places_;  // by label
    std::map<Key, NamedLabel> labels_;
    std::vector<Region> parents_{0};
    Region regions_begun_ = 0;
    std::vector<OpenTry> tries_;
};

}  // namespace joist::assembler
