#include "asm/source/diagnostic.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include "asm/source/characters.hpp"

namespace joist::assembler {
namespace {

// Characters of a source line that are shown, and how many of them come before the caret.
constexpr std::size_t window_width = 120;
constexpr std::size_t window_lead = 60;
constexpr std::u32string_view ellipsis = U"...";

// The result has one character for each character of the text, so that the caret's column stays
// right.
std::u32string harmless(std::string_view text) {
    std::string valid;
    utf8::replace_invalid(text.begin(), text.end(), std::back_inserter(valid));
    std::u32string result;
    utf8::utf8to32(valid.begin(), valid.end(), std::back_inserter(result));
    for (char32_t& c : result) {
        if (is_control(c)) c = c == U'\t' ? U' ' : U'\uFFFD';
    }
    return result;
}

std::string printable(std::string_view text) { return to_utf8(harmless(text)); }

struct Excerpt {
    std::string text;
    std::size_t indent;
    std::size_t width;
};

Excerpt excerpt(const Place& place) {
    const std::u32string line = harmless(place.text);
    const std::size_t caret = std::min<std::size_t>(std::max(place.column, 1U) - 1, line.size());
    const bool cut_left = line.size() > window_width && caret > window_lead + ellipsis.size();
    const std::size_t first = cut_left ? caret - window_lead : 0;
    std::u32string shown(cut_left ? ellipsis : U"");
    const std::size_t indent = shown.size() + caret - first;
    shown += line.substr(first, window_width);
    const std::size_t room = std::max<std::size_t>(shown.size() - indent, 1);
    if (first + window_width < line.size()) shown += ellipsis;
    return {to_utf8(shown), indent, std::clamp<std::size_t>(place.width, 1, room)};
}

// The edit distance: the number of insertions, deletions, changes and exchanges of neighbouring
// characters that turn one word into the other. Case is ignored.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    const auto alike = [](unsigned char x, unsigned char y) {
        return std::tolower(x) == std::tolower(y);
    };
    std::vector<std::size_t> older(b.size() + 1);
    std::vector<std::size_t> old(b.size() + 1);
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 1; i <= a.size(); ++i) {
        older.swap(old);
        old.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t change = alike(a[i - 1], b[j - 1]) ? 0 : 1;
            row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + change});
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1])) {
                row[j] = std::min(row[j], older[j - 2] + 1);
            }
        }
    }
    return row.back();
}

}  // namespace

std::string render(const Diagnostic& diagnostic, bool colour) {
    const auto paint = [colour](std::string_view style, const std::string& text) {
        return colour ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : text;
    };
    const Place& place = diagnostic.place;
    const bool is_error = diagnostic.severity == Severity::error;
    const std::string_view style = is_error ? "1;31" : "1;35";
    std::string out = fmt::format(
        "{} {} {}\n",
        paint("1", fmt::format("{}:{}:{}:", printable(place.file), place.line, place.column)),
        paint(style, is_error ? "error:" : "warning:"), printable(diagnostic.message));
    if (!place.text.empty()) {
        const Excerpt shown = excerpt(place);
        out += fmt::format("{}\n{}{}\n", shown.text, std::string(shown.indent, ' '),
                           paint(style, "^" + std::string(shown.width - 1, '~')));
    }
    if (!diagnostic.suggestion.empty()) {
        out += fmt::format("{} {}\n", paint("1;36", "hint:"), printable(diagnostic.suggestion));
    }
    return out;
}

std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates) {
    constexpr std::size_t longest_word = 64;  // the comparison is quadratic
    constexpr std::size_t most_edits = 3;
    if (word.size() > longest_word) return std::nullopt;
    std::optional<std::string> best;
    std::size_t bound = std::min(word.size() / 3, most_edits) + 1;
    for (const std::string& candidate : candidates) {
        const std::size_t gap =
            std::max(candidate.size(), word.size()) - std::min(candidate.size(), word.size());
        if (gap >= bound || candidate == word) continue;
        if (const std::size_t distance = edit_distance(word, candidate); distance < bound) {
            bound = distance;
            best = candidate;
        }
    }
    return best;
}

}  // namespace joist::assembler
