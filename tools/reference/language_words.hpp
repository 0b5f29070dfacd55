// The words of the assembly language, each with what the manual says of it. The text is that of the
// pages in docs/, which are part of the program for this purpose. Any thread may use this.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "asm/lower/extension.hpp"

namespace joist {

struct Explanation {
    std::string code;   // assembly, such as the form of a statement; may be empty
    std::string prose;  // Markdown; may be empty
};

struct LanguageWord {
    enum class Kind : std::uint8_t {
        statement,    // a keyword that starts a statement, or follows its `=`
        connective,   // a keyword that only comes later in a statement, such as `when`
        term,         // a keyword that may stand wherever a term may, such as `fun`
        type_test,    // is_atom
        instruction,  // unless it is one of the above
        directive,
    };

    std::string_view spelling;
    Kind kind;
    std::vector<Explanation> explanations;
};

std::vector<LanguageWord> language_words(std::span<const assembler::LanguageExtension> extensions);

// The modules of the standard library that docs/library.md presents.
std::vector<std::string> library_modules();

// The Markdown with each link replaced by its text, for where the manual's other pages are not.
std::string without_links(std::string_view markdown);

}  // namespace joist
