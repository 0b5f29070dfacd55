// Pairs each `fn`, `try`, `receive` and `switch` with its `end`.
#pragma once

#include <span>
#include <vector>

#include "asm/source/reporter.hpp"
#include "asm/syntax/token.hpp"

namespace joist::assembler {

struct Block {
    enum class Kind : std::uint8_t {
        line,
        label,
        directive,
        function,
        try_block,
        receive,
        switch_block
    };

    Kind kind;
    const Statement* head;
    std::vector<Block> body;                // of a function or a `try`
    std::vector<const Statement*> clauses;  // of a `catch`, `receive` or `switch`
    const Statement* end = nullptr;         // null if it is missing, which has been reported
};

// The result holds functions and directives; anything else outside a function is reported.
std::vector<Block> parse_blocks(std::span<const Statement> statements, Reporter& reporter);

}  // namespace joist::assembler
