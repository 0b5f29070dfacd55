#include "tools/language_server/formatting.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "asm/formatter.hpp"
#include "vm/assert.hpp"

namespace joist::lsp {
namespace {

// Removes the white space from the front of the text, and gives it.
std::string_view take_space(std::string_view& text) {
    const std::string_view space = text.substr(0, text.find_first_not_of(" \t\f\n"));
    text.remove_prefix(space.size());
    return space;
}

std::string_view line_ending_of(std::string_view text) {
    const std::size_t at = text.find_first_of("\r\n");
    if (at == std::string_view::npos || text[at] == '\n') return "\n";
    return text.substr(at, 2) == "\r\n" ? "\r\n" : "\r";
}

// The least edit that turns the one space, which starts at `start`, into the other.
TextEdit edit_of_space(std::string_view before, std::string_view after, Position start,
                       std::string_view line_ending) {
    while (!before.empty() && after.starts_with(before.front())) {
        start = position_after(before.substr(0, 1), start);
        before.remove_prefix(1);
        after.remove_prefix(1);
    }
    while (!before.empty() && after.ends_with(before.back())) {
        before.remove_suffix(1);
        after.remove_suffix(1);
    }
    TextEdit edit{{start, position_after(before, start)}, {}};
    for (const char& c : after) edit.text += c == '\n' ? line_ending : std::string_view(&c, 1);
    return edit;
}

}  // namespace

std::vector<TextEdit> formatting_edits(const Document& document,
                                       std::span<const assembler::LanguageExtension> languages) {
    const assembler::Formatted formatted =
        assembler::format(document.text, document.path, languages);
    if (!formatted.text) {
        const assembler::Diagnostic& mistake = formatted.diagnostics.front();
        throw std::runtime_error(
            fmt::format("cannot format line {}: {}", mistake.place.line, mistake.message));
    }
    assembler::Sources sources;
    std::string_view before = sources.source(sources.add(document.path, document.text)).text;
    before.remove_suffix(1);  // the line feed that Sources adds
    std::string_view after = *formatted.text;
    const std::string_view line_ending = line_ending_of(document.text);

    std::vector<TextEdit> edits;
    Position at = document.to_editor({});
    while (true) {
        const std::string_view old_space = take_space(before);
        const std::string_view new_space = take_space(after);
        if (old_space != new_space)
            edits.push_back(edit_of_space(old_space, new_space, at, line_ending));
        JOIST_ASSERT(before.substr(0, 1) == after.substr(0, 1));
        if (before.empty() || after.empty()) return edits;
        at = position_after(before.substr(0, 1), position_after(old_space, at));
        before.remove_prefix(1);
        after.remove_prefix(1);
    }
}

}  // namespace joist::lsp
