#include "tools/language_server/positions.hpp"

#include "vm/assert.hpp"

namespace joist::lsp {
namespace {

// The code units of the character that starts with this byte of UTF-8, or 0 if none starts there.
std::uint32_t code_units_at(char c) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte & 0xC0) == 0x80) return 0;
    return byte >= 0xF0 ? 2 : 1;
}

std::uint32_t code_units_of_first(std::uint32_t characters, std::string_view line) {
    std::uint32_t units = 0;
    for (std::size_t i = 0; i < line.size() && characters != 0; ++i) {
        units += code_units_at(line[i]);
        if (code_units_at(line[i]) != 0) --characters;
    }
    return units;
}

}  // namespace

std::size_t offset_in(std::string_view text, Position position) {
    std::size_t at = 0;
    for (std::uint32_t line = 0; line < position.line; ++line) {
        at = text.find_first_of("\r\n", at);
        if (at == std::string_view::npos) return text.size();
        at += text.substr(at, 2) == "\r\n" ? 2 : 1;
    }
    for (std::uint32_t units = 0; at < text.size() && text[at] != '\r' && text[at] != '\n'; ++at) {
        units += code_units_at(text[at]);
        if (units > position.character) break;
    }
    return at;
}

Position position_after(std::string_view text, Position start) {
    for (const char c : text) {
        start = c == '\n' ? Position{start.line + 1, 0}
                          : Position{start.line, start.character + code_units_at(c)};
    }
    return start;
}

Range range_of(const assembler::Place& place) {
    JOIST_ASSERT(place.line != 0 && place.column != 0);
    const std::uint32_t before = place.column - 1;
    return {{place.line - 1, code_units_of_first(before, place.text)},
            {place.line - 1, code_units_of_first(before + place.width, place.text)}};
}

}  // namespace joist::lsp
