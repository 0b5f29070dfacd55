// How comparisons and type tests are written.
#pragma once

#include <string_view>

#include "asm/syntax/token.hpp"
#include "vm/isa/instructions.hpp"
#include "vm/term/type_test.hpp"

namespace joist::assembler {

struct Comparison {
    std::string_view spelling;
    isa::Opcode opcode;  // jumps if the comparison holds
    bool is_mirrored;    // the instruction takes the right side first
};

// Null if no comparison is written so.
const Comparison* find_comparison(std::string_view spelling);

inline bool is_comparison(const Token& token) {
    return token.kind == Token::Kind::symbol && find_comparison(token.text) != nullptr;
}

// Whether `first` is the operator `not`, and not the atom of that name.
bool is_negation(const Token& first, const Token& second, const Token& third);

// Throws SourceError if there is no type test of that name.
TypeTest type_test_named(const Token& name);

}  // namespace joist::assembler
