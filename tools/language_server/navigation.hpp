// What the token at a position stands for: the answers to hover and to go to definition. For the
// thread of the Session.
#pragma once

#include <span>
#include <vector>

#include "tools/language_server/scope.hpp"

namespace joist::lsp {

struct Meaning {
    Range range;  // of the token
    std::vector<Explanation> explanations;
    std::vector<Location> definitions;
};

// Both lists are empty if nothing is known.
Meaning meaning_at(const Scope& scope, std::span<const LanguageWord> words, Position position);

// Whether the name of a function follows this keyword, with its arguments in brackets.
bool starts_a_call(const assembler::Token& token);

}  // namespace joist::lsp
