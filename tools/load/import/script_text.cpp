#include "tools/load/import/script_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "vm/term/characters.hpp"

namespace joist::load {
namespace {

// Control characters, and those that are invisible or turn text round, could hide what a line does.
bool is_hidden_character(std::uint32_t code) {
    return code < ' ' || (code >= 0x7f && code <= 0xa0) || (code >= 0x200b && code <= 0x200f) ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2060 && code <= 0x2069) ||
           code == 0xfeff || code == 0xfffe || code == 0xffff;
}

void append_quoted(std::string& out, std::string_view text, bool doubles_braces) {
    constexpr std::string_view specials = "\"\\\n\r\t";
    constexpr std::string_view letters = "\"\\nrt";
    for (auto at = text.begin(); at != text.end();) {
        const auto start = at;
        const std::uint32_t code = utf8::next(at, text.end());
        if (const std::size_t special = specials.find(*start); special != std::string_view::npos) {
            out += {'\\', letters[special]};
        } else if (is_hidden_character(code)) {
            out += fmt::format("\\x{{{:X}}}", code);
        } else {
            out.append(start, at);
            if (doubles_braces && (code == '{' || code == '}')) out += *start;
        }
    }
}

bool is_lower_or_digit(char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); }

}  // namespace

std::string quote_for_script(std::string_view bytes) {
    if (!is_utf8(bytes))
        return fmt::format("<<{}>>",
                           fmt::join(std::vector<std::uint8_t>(bytes.begin(), bytes.end()), ", "));
    std::string out = "\"";
    append_quoted(out, bytes, false);
    return out + '"';
}

std::string quote_for_script(const Interpolation& pieces) {
    std::string plain;
    for (const TextPiece& piece : pieces) plain += piece.text;
    if (std::ranges::none_of(pieces, &TextPiece::is_register)) return quote_for_script(plain);
    if (!std::ranges::all_of(pieces, is_utf8, &TextPiece::text)) {
        std::vector<std::string> terms;
        for (const TextPiece& piece : pieces)
            terms.push_back(quote_for_script(Interpolation{piece}));
        return bracketed("[", terms, "]");
    }
    std::string out = "f\"";
    for (const auto& [text, is_register] : pieces)
        is_register ? void(out += '{' + text + '}') : append_quoted(out, text, true);
    return out + '"';
}

std::string bracketed(std::string_view open, const std::vector<std::string>& terms,
                      std::string_view close) {
    constexpr std::size_t widest = 70;
    std::string line = fmt::format("{}{}{}", open, fmt::join(terms, ", "), close);
    if (line.size() <= widest || terms.size() == 1) return line;
    std::string lines = fmt::format("{}\n{}{}", open, fmt::join(terms, ",\n"), close);
    boost::algorithm::replace_all(lines, "\n", "\n    ");
    return lines;
}

std::string plain_name(std::string_view hint) {
    constexpr std::size_t longest = 50;
    std::string name;
    char last = ' ';
    for (const char c : hint.substr(0, longest)) {
        const bool is_upper = c >= 'A' && c <= 'Z';
        const bool was_upper = last >= 'A' && last <= 'Z';
        const bool starts_word = is_lower_or_digit(last) ? is_upper : !was_upper;
        last = c;
        if (!is_upper && !is_lower_or_digit(c)) continue;
        if (starts_word && !name.empty()) name += '_';
        name += is_upper ? static_cast<char>(c - 'A' + 'a') : c;
    }
    // Names such as `x1` would give one of the machine's own registers, and these start terms.
    const bool is_taken = name.find_first_not_of("0123456789_", 1) == std::string::npos ||
                          name == "fun" || name == "not" || name == "self";
    return name.empty() ? "value" : is_taken || name.front() < 'a' ? "value_" + name : name;
}

std::string UniqueNames::take(std::string_view hint) {
    const std::string stem = plain_name(hint);
    std::string name = stem;
    std::size_t& number = last_numbers_.try_emplace(stem, 1).first->second;
    while (!registers_.insert(register_for(name)).second)
        name = fmt::format("{}_{}", stem, ++number);
    return name;
}

std::string register_for(std::string_view name) {
    std::string text;
    char last = '_';
    for (const char c : name) {
        if (c != '_') text += last == '_' && c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c;
        last = c;
    }
    return text;
}

}  // namespace joist::load
