#include "asm/syntax/reporter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "asm/limits.hpp"

namespace joist::assembler {

bool Reporter::add(Severity severity, const Slip& slip) {
    if (slip.message.empty()) return false;
    if (!seen_.emplace(slip.span.source, slip.span.offset, slip.message).second) return false;
    std::string message = slip.message;
    if (slip.span.expansion != 0) {
        const Span use = sources_.outermost(slip.span);
        message += fmt::format(" (in {}, used at {}:{})", cite(sources_.expansion(slip.span).macro),
                               sources_.source(use.source).path.string(), sources_.line(use));
    }
    entries_.push_back(
        {slip.span, {severity, sources_.place(slip.span), std::move(message), slip.suggestion}});
    return true;
}

void Reporter::error(const Slip& slip) {
    if (!add(Severity::error, slip) || ++errors_ < max_diagnostics) return;
    const Span last = std::ranges::max(entries_, {}, [](const Entry& entry) {
                          return std::pair(entry.span.source, entry.span.offset);
                      }).span;
    abandon({{last.source, last.offset, last.size, 0},
             fmt::format("stopping after {} errors", max_diagnostics)});
}

void Reporter::warning(const Slip& slip) {
    if (warnings_ < max_diagnostics && add(Severity::warning, slip)) ++warnings_;
}

void Reporter::abandon(const Slip& slip) {
    add(Severity::error, slip);
    ++errors_;
    throw Abandoned();
}

std::vector<Diagnostic> Reporter::sorted() const {
    std::multimap<std::pair<std::uint32_t, std::uint32_t>, const Diagnostic*> by_place;
    for (const Entry& entry : entries_) {
        by_place.emplace(std::pair(entry.span.source, entry.span.offset), &entry.diagnostic);
    }
    std::vector<Diagnostic> result;
    result.reserve(by_place.size());
    for (const auto& [place, diagnostic] : by_place) result.push_back(*diagnostic);
    return result;
}

std::string cite(std::string_view text) {
    constexpr std::size_t longest = 80;  // bytes
    if (text.size() <= longest) return fmt::format("`{}`", text);
    std::size_t cut = longest;
    while (cut > 0 && (static_cast<unsigned char>(text[cut]) & 0xC0) == 0x80) --cut;
    return fmt::format("`{}...`", text.substr(0, cut));
}

std::string count_of(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string did_you_mean(std::string_view word, std::span<const std::string> candidates,
                         std::string_view prefix) {
    const auto found = nearest(word, candidates);
    return found ? fmt::format("did you mean `{}{}`?", prefix, *found) : std::string();
}

}  // namespace joist::assembler
