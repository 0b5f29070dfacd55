#include "asm/lower/blocks.hpp"

#include "asm/lower/clauses.hpp"
#include "asm/lower/control_blocks.hpp"
#include "asm/lower/directives.hpp"
#include "asm/lower/recovery.hpp"
#include "asm/lower/statements.hpp"

namespace joist::assembler {
namespace {

// NOLINTBEGIN(misc-no-recursion): blocks nest no deeper than max_nesting

// Goes through the blocks in the order in which they are lowered.
void declare_labels(FunctionBuilder& out, std::span<const Block> blocks,
                    FunctionBuilder::Region region) {
    for (const Block& block : blocks) {
        if (block.kind == Block::Kind::label) out.declare_label(block.head->first(), region);
        const bool is_try = block.kind == Block::Kind::try_block;
        declare_labels(out, block.body, is_try ? out.declare_region(region) : region);
        declare_labels(out, block.clauses, region);
    }
}

// False if it is a line with a mistake.
bool lower_block(FunctionBuilder& out, const Block& block) {
    const Statement& head = *block.head;
    if (block.kind != Block::Kind::label && block.kind != Block::Kind::directive) {
        out.note_start(head);
    }
    switch (block.kind) {
    case Block::Kind::label: out.place_named(head.first()); break;
    case Block::Kind::try_block: lower_try(out, block); break;
    case Block::Kind::receive: lower_receive(out, block); break;
    case Block::Kind::switch_block: lower_switch(out, block); break;
    case Block::Kind::if_block: lower_if_block(out, block); break;
    case Block::Kind::while_block: lower_while(out, block); break;
    case Block::Kind::for_block: lower_for(out, block); break;
    case Block::Kind::directive:
        guarded(out, head, [&] { lower_inner_directive(out.module(), head); });
        break;
    default: return guarded(out, head, [&] { lower_statement(out, head); });
    }
    return true;
}

}  // namespace

void lower_blocks(FunctionBuilder& out, std::span<const Block> blocks) {
    for (const Block& block : blocks) {
        const bool is_sound = lower_block(out, block);
        // A statement with a mistake that stands just before a label or an `end` was most likely
        // meant to jump or return.
        if (!is_sound && (&block == &blocks.back() || (&block + 1)->kind == Block::Kind::label)) {
            out.emit(Opcode::raise, {no_value(), no_value()});
        }
    }
}

// NOLINTEND(misc-no-recursion)

void lower_body(FunctionBuilder& out, const Block& function) {
    declare_labels(out, function.body, 0);
    lower_blocks(out, function.body);
}

}  // namespace joist::assembler
