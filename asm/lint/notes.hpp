// What the linter needs to know of a function's source, which its instructions no longer show.
// Notes are taken only when a module is linted, by the thread that assembles it.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "asm/syntax/token.hpp"
#include "loader/image.hpp"

namespace joist::assembler {

// A place where the source names a register.
struct Mention {
    // Those from `bound` on are names in a pattern.
    enum class Use : std::uint8_t {
        read,  // noted only for the machine's own registers
        assigned,
        parameter,
        bound,
        received,      // bound by a clause of a `receive`
        received_tag,  // the same, in the place where a message usually says whose it is
    };

    std::string_view name;
    Span span;
    Use use = Use::read;
    bool is_read_by_pattern = false;  // a later part of the pattern, or its `when`, reads it
    std::size_t operand = 0;          // its position in the instruction
};

struct StatementStart {
    Span span;
    std::size_t number;  // counts the function's statements, in the order of the source
};

struct InstructionNotes {
    std::vector<Mention> mentions;
    std::optional<StatementStart> starts;  // if it is the first instruction of a statement
    bool has_written_arguments = false;    // it is the call of `call f(A)`, and not of `call f/1`
};

struct FunctionNotes {
    std::vector<InstructionNotes> instructions;  // one for each instruction of the function
    std::vector<std::pair<std::string_view, Span>> unused_labels;
    bool names_parameter_x0 = false;
};

// Holds what the source has said until the instruction that it belongs to is emitted. It notes
// nothing of a macro's statements, since what one use of a macro does not need, another may.
class PendingNotes {
public:
    // The next instruction is the first of this statement or clause.
    void start(const Statement& statement, bool is_out_of_line);
    // The mentions that follow are in this statement.
    void enter(const Statement& statement);
    void mention(isa::Operand named, const Mention& mention);

    InstructionNotes take(const Image::Instruction& instruction, bool is_out_of_line);

private:
    using Mentions = std::map<std::pair<isa::Operand::Kind, std::uint64_t>, Mention>;

    Mentions reads_;
    Mentions writes_;
    std::optional<StatementStart> start_;
    bool is_in_macro_ = false;
    bool starts_out_of_line_ = false;
    std::size_t statements_ = 0;
};

}  // namespace joist::assembler
