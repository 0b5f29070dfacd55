// The signature of a function, as the manual shows it: `module:name(Argument, ...) -> Result`. A
// native's module, name and arity are read from its signature at compile time, so they cannot
// disagree with its documentation. Any thread may use it.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace joist {

// Every view is a part of the text that was parsed.
struct Signature {
    std::string_view module;
    std::string_view name;  // without the quotes that an operator such as '++' is written in
    std::uint32_t arity = 0;
    std::string_view call{};    // all that comes before the arrow
    std::string_view result{};  // all that comes after it

    // An argument may be a pattern, such as {Start, Length}. Throws std::invalid_argument, which in
    // a table of natives is an error at compile time.
    static constexpr Signature parse(std::string_view text) {
        const std::size_t colon = end_of_part(text, 0, ':');
        const std::size_t opening = end_of_part(text, colon + 1, '(');
        const std::size_t closing = end_of_part(text, opening + 1, ')');
        constexpr std::string_view arrow = ") -> ";
        if (colon == 0 || opening == colon + 1 || text.substr(closing, arrow.size()) != arrow ||
            closing + arrow.size() == text.size())
            throw std::invalid_argument("a signature is `module:name(Arguments) -> Result`");

        const std::size_t quote = text[colon + 1] == '\'' ? 1 : 0;
        return {text.substr(0, colon),
                text.substr(colon + 1 + quote, opening - colon - 1 - 2 * quote),
                count_arguments(text.substr(opening + 1, closing - opening - 1)),
                text.substr(0, closing + 1), text.substr(closing + arrow.size())};
    }

private:
    // With its sanitisers on, g++ 12 cannot evaluate string_view::find at compile time.
    static constexpr std::size_t end_of_part(std::string_view text, std::size_t at, char mark) {
        while (at < text.size() && text[at] != mark) ++at;
        if (at == text.size()) throw std::invalid_argument("a signature lacks `:`, `(` or `)`");
        return at;
    }

    static constexpr std::uint32_t count_arguments(std::string_view arguments) {
        std::uint32_t count = arguments.empty() ? 0 : 1;
        int depth = 0;
        for (const char c : arguments) {
            if (c == '{' || c == '[') ++depth;
            if (c == '}' || c == ']') --depth;
            if (c == ',' && depth == 0) ++count;
        }
        if (depth != 0) throw std::invalid_argument("a signature has unbalanced brackets");
        return count;
    }
};

}  // namespace joist
