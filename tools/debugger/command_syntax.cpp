#include "tools/debugger/command_syntax.hpp"

#include <fmt/format.h>
#include <utf8.h>

#include <charconv>
#include <utility>

#include "tools/text/byte_order_mark.hpp"
#include "vm/term/limits.hpp"

namespace joist::debugger {
namespace {

bool is_all_digits(std::string_view text) {
    return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace

std::vector<std::string> split_words(std::string_view line) {
    if (line.size() > most_command_bytes)
        throw CommandError(fmt::format("a command has at most {} bytes", most_command_bytes));
    if (!utf8::is_valid(line.begin(), line.end())) throw CommandError("a command must be UTF-8");
    line = without_byte_order_mark(line);
    std::vector<std::string> words;
    bool is_in_word = false;
    bool is_quoted = false;
    for (const char c : line) {
        if (!is_quoted && std::string_view(" ,\t\r\n").find(c) != std::string_view::npos) {
            is_in_word = false;
            continue;
        }
        if (!is_in_word && (c == '%' || c == '#')) break;
        if (!std::exchange(is_in_word, true)) words.emplace_back();
        words.back() += c;
        is_quoted ^= c == '\'';
    }
    return words;
}

Place parse_place(std::string_view word) {
    Place place;
    std::string_view rest = word;
    const std::size_t colon = word.rfind(':');
    if (colon != std::string_view::npos) {
        place.owner = unquoted(word.substr(0, colon));
        rest.remove_prefix(colon + 1);
    }
    if (is_all_digits(rest)) {
        place.line = parse_number(rest, 1, UINT32_MAX);
    } else {
        const std::size_t slash = rest.rfind('/');
        if (slash != std::string_view::npos && is_all_digits(rest.substr(slash + 1))) {
            place.arity = parse_number(rest.substr(slash + 1), 0, max_function_arity);
            rest = rest.substr(0, slash);
        }
        place.function = unquoted(rest);
    }
    if ((place.line == 0 && place.function.empty()) ||
        (colon != std::string_view::npos && place.owner.empty())) {
        throw CommandError(
            fmt::format("`{}` is no place: write 12, app.jasm:12, f, f/2 or app:f/2", word));
    }
    return place;
}

std::optional<Pid> parse_pid(std::string_view word) {
    if (!word.starts_with('<')) return std::nullopt;
    constexpr std::string_view start = "<0.";
    const std::size_t dot = word.rfind('.');
    if (!word.starts_with(start) || !word.ends_with('>') || dot < start.size())
        throw CommandError(fmt::format("`{}` is no pid: write it as <0.3.0>", word));
    const std::string_view index = word.substr(start.size(), dot - start.size());
    const std::string_view generation = word.substr(dot + 1, word.size() - dot - 2);
    return Pid(parse_number(index, 0, (1U << Pid::index_bits) - 1),
               parse_number(generation, 0, (1U << Pid::generation_bits) - 1));
}

std::uint32_t parse_number(std::string_view word, std::uint32_t least, std::uint32_t most) {
    std::uint32_t number = 0;
    const auto outcome = std::from_chars(word.data(), word.data() + word.size(), number);
    if (!is_all_digits(word) || outcome.ec != std::errc() || number < least || number > most)
        throw CommandError(fmt::format("`{}` is not a number from {} to {}", word, least, most));
    return number;
}

std::string unquoted(std::string_view word) {
    const bool has_quotes = word.size() >= 2 && word.starts_with('\'') && word.ends_with('\'');
    return std::string(has_quotes ? word.substr(1, word.size() - 2) : word);
}

}  // namespace joist::debugger
