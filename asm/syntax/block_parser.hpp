// Pairs each statement that opens a block with its `end`.
#pragma once

#include <span>
#include <vector>

#include "asm/source/reporter.hpp"
#include "asm/syntax/token.hpp"

namespace joist::assembler {

struct Block {
    // Those from `function` on are closed by an `end`.
    enum class Kind : std::uint8_t {
        line,
        label,
        directive,
        function,
        try_block,
        receive,
        switch_block,
        if_block,
        while_block,
        for_block,
    };

    Kind kind;
    const Statement* head;
    std::vector<Block> body;  // empty for a `receive`, a `switch`, and a clause that names a label
    // The clauses of a `catch`, `receive` or `switch`; each `else if` and `else` of an `if`.
    std::vector<Block> clauses;
    const Statement* end = nullptr;  // null if it is missing, after an error has been reported
};

// What a statement of these tokens is. No word is reserved: `while -> @next` is a clause, and so a
// line.
Block::Kind block_kind(std::span<const Token> tokens);

// Whether the statement is `else` or `else if ...`.
bool is_else(const Statement& statement);

// The result holds functions and directives; anything else outside a function is reported.
std::vector<Block> parse_blocks(std::span<const Statement> statements, Reporter& reporter);

}  // namespace joist::assembler
