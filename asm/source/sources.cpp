#include "asm/source/sources.hpp"

#include <algorithm>

namespace joist::assembler {
namespace {

std::uint32_t count_characters(std::string_view text) {
    return static_cast<std::uint32_t>(
        std::ranges::count_if(text, [](unsigned char c) { return (c & 0xC0) != 0x80; }));
}

}  // namespace

std::uint32_t Sources::add(const std::filesystem::path& path, std::string_view bytes) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (bytes.starts_with(byte_order_mark)) bytes.remove_prefix(byte_order_mark.size());
    Source& source = sources_.emplace_back(Source{path, {}, {0}});
    source.text.reserve(bytes.size() + 1);
    char previous = 0;
    for (const char c : bytes) {
        if (c != '\r' && c != '\n') {
            source.text += c;
        } else if (c == '\r' || previous != '\r') {
            source.text += '\n';
            source.line_starts.push_back(static_cast<std::uint32_t>(source.text.size()));
        }
        previous = c;
    }
    source.text += '\n';
    return static_cast<std::uint32_t>(sources_.size() - 1);
}

std::uint32_t Sources::add_expansion(Expansion expansion) {
    expansions_.push_back(expansion);
    return static_cast<std::uint32_t>(expansions_.size());
}

Span Sources::outermost(Span span) const {
    while (span.expansion != 0) span = expansion(span).use;
    return span;
}

std::uint32_t Sources::line(Span span) const {
    const std::vector<std::uint32_t>& starts = sources_[span.source].line_starts;
    return static_cast<std::uint32_t>(std::ranges::upper_bound(starts, span.offset) -
                                      starts.begin());
}

Place Sources::place(Span span) const {
    // More of a line than this after the place is never shown, so it is not copied.
    constexpr std::size_t bytes_after = 1000;
    const Source& source = sources_[span.source];
    const std::uint32_t number = line(span);
    const std::uint32_t start = source.line_starts[number - 1];
    const std::size_t before = span.offset - start;
    std::string_view text = std::string_view(source.text).substr(start, before + bytes_after);
    text = text.substr(0, text.find('\n'));
    return {source.path.string(), number, count_characters(text.substr(0, before)) + 1,
            std::max(count_characters(text.substr(before, span.size)), 1U), std::string(text)};
}

}  // namespace joist::assembler
