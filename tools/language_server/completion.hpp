// What may be written at a position. The editor narrows the list down by what has been typed. For
// the thread of the Session.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tools/language_server/scope.hpp"

namespace joist::lsp {

struct CompletionItem {
    // The numbers are those of the protocol's CompletionItemKind.
    enum class Kind : std::uint8_t {
        function = 3,
        variable = 6,
        module = 9,
        keyword = 14,
        reference = 18,
        constant = 21,
        operation = 24,
    };

    Kind kind;
    std::string label;
    std::string insertion;
    std::vector<Explanation> explanations;
};

struct Completion {
    Range range;  // what has been typed of the word, which an item replaces
    std::vector<CompletionItem> items;
};

Completion completion_at(const Scope& scope, std::span<const LanguageWord> words,
                         Position position);

}  // namespace joist::lsp
