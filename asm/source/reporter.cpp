#include "asm/source/reporter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "asm/source/limits.hpp"

namespace joist::assembler {

bool Reporter::add(Severity severity, const SourceError& mistake) {
    if (mistake.message.empty()) return false;
    if (!seen_.emplace(mistake.span.source, mistake.span.offset, mistake.message).second)
        return false;
    std::string message = mistake.message;
    if (mistake.span.expansion != 0) {
        const Span use = sources_.outermost(mistake.span);
        message += fmt::format(" (in {}, used at {}:{})",
                               backquoted(sources_.expansion(mistake.span).macro),
                               sources_.source(use.source).path.string(), sources_.line(use));
    }
    entries_.push_back(
        {mistake.span,
         {severity, sources_.place(mistake.span), std::move(message), mistake.suggestion}});
    return true;
}

void Reporter::error(const SourceError& mistake) {
    if (!add(Severity::error, mistake) || ++errors_ < max_diagnostics) return;
    const Span last = std::ranges::max(entries_, {}, [](const Entry& entry) {
                          return std::pair(entry.span.source, entry.span.offset);
                      }).span;
    fatal_error({{last.source, last.offset, last.size, 0},
                 fmt::format("stopping after {} errors", max_diagnostics)});
}

void Reporter::warning(const SourceError& mistake) {
    if (warnings_ < max_diagnostics && add(Severity::warning, mistake)) ++warnings_;
}

void Reporter::fatal_error(const SourceError& mistake) {
    add(Severity::error, mistake);
    ++errors_;
    throw FatalError();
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

std::string backquoted(std::string_view text) {
    constexpr std::size_t longest = 80;  // bytes
    std::size_t cut = std::min(longest, text.find('\n'));
    if (text.size() <= cut) return fmt::format("`{}`", text);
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
