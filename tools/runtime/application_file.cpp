#include "tools/runtime/application_file.hpp"

#include <algorithm>

#include "asm/source/characters.hpp"

namespace joist {
namespace {

// `text` starts with a quote. Takes all up to the closing quote, and gives what lay between.
std::string take_quoted(std::string_view& text) {
    std::string inner;
    std::size_t at = 1;
    for (; at < text.size() && text[at] != text[0]; ++at) {
        if (text[at] == '\\' && at + 1 < text.size()) ++at;
        inner += text[at];
    }
    text.remove_prefix(std::min(at + 1, text.size()));
    return inner;
}

std::string_view take_prefix(std::string_view& text, std::size_t size) {
    const std::string_view taken = text.substr(0, size);
    text.remove_prefix(taken.size());
    return taken;
}

}  // namespace

std::vector<std::string> atoms_in_application_file(std::string_view text) {
    const auto is_of_word = [](char c) { return assembler::is_name_character(c) || c == '@'; };
    std::vector<std::string> atoms;
    while (!text.empty()) {
        const char first = text[0];
        if (first == '\'') {
            atoms.push_back(take_quoted(text));
        } else if (first == '"') {
            take_quoted(text);
        } else if (first == '%') {
            take_prefix(text, text.find('\n'));
        } else if (first == '$') {
            take_prefix(text, text.starts_with("$\\") ? 3 : 2);
        } else if (is_of_word(first)) {
            const auto size = std::ranges::find_if_not(text, is_of_word) - text.begin();
            const std::string_view word = take_prefix(text, static_cast<std::size_t>(size));
            if (assembler::is_lower(first)) atoms.emplace_back(word);
        } else {
            text.remove_prefix(1);
        }
    }
    return atoms;
}

}  // namespace joist
