#include "asm/lint/notes.hpp"

namespace joist::assembler {
namespace {

bool is_from_macro(const Statement& statement) {
    return std::ranges::any_of(statement.tokens,
                               [](const Token& token) { return token.span.expansion != 0; });
}

}  // namespace

void PendingNotes::start(const Statement& statement, bool is_out_of_line) {
    start_.reset();
    if (!is_from_macro(statement)) start_ = {statement.span(), statements_++};
    starts_out_of_line_ = is_out_of_line;
}

void PendingNotes::enter(const Statement& statement) {
    reads_.clear();
    writes_.clear();
    is_in_macro_ = is_from_macro(statement);
}

void PendingNotes::mention(isa::Operand named, const Mention& mention) {
    if (is_in_macro_) return;
    Mentions& pending = mention.use == Mention::Use::read ? reads_ : writes_;
    pending.insert_or_assign({named.kind, named.value}, mention);
}

InstructionNotes PendingNotes::take(const Image::Instruction& instruction, bool is_out_of_line) {
    InstructionNotes notes;
    // The code that raises for a statement may be emitted first, but is not where it starts.
    if (is_out_of_line == starts_out_of_line_) notes.starts.swap(start_);
    const std::size_t destinations = isa::info(instruction.opcode).destinations();
    for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
        const isa::Operand& operand = instruction.operands[i];
        Mentions& pending = i < destinations ? writes_ : reads_;
        const auto found = pending.find({operand.kind, operand.value});
        if (found == pending.end()) continue;
        notes.mentions.push_back(found->second);
        notes.mentions.back().operand = i;
        // In `A = call f(X0)`, the move of the result from X0 is not the read that the source has.
        if (i >= destinations) pending.erase(found);
    }
    return notes;
}

}  // namespace joist::assembler
