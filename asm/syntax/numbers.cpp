#include "asm/syntax/numbers.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "asm/source/characters.hpp"
#include "asm/source/reporter.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/limits.hpp"
#include "vm/term/number.hpp"

namespace joist::assembler {
namespace {

struct Unit {
    std::string_view suffix;
    std::int64_t milliseconds;
};

constexpr auto units =
    std::to_array<Unit>({{"ms", 1}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}});

SourceError malformed(const Token& token, std::string hint) {
    return {token.span, fmt::format("{} is not a number", backquoted(token.text)), std::move(hint)};
}

// Takes the digits at the front of `rest`. An underscore may stand between two.
std::string take_digits(std::string_view& rest, int base) {
    std::string digits;
    const auto digit_at = [&](std::size_t i) {
        return i < rest.size() && digit_value(rest[i]) < base;
    };
    while (digit_at(0) || (!digits.empty() && rest.starts_with('_') && digit_at(1))) {
        if (rest[0] != '_') digits += rest[0];
        rest.remove_prefix(1);
    }
    return digits;
}

Term checked(Term integer, const Token& token) {
    if (integer.is_value()) return integer;
    throw SourceError(token.span, fmt::format("an integer has at most {} bits", max_integer_bits));
}

Term based_integer(Arena& arena, const Token& token, const std::string& base_digits,
                   std::string_view rest) {
    const int base = base_digits.size() <= 2 ? std::stoi(base_digits) : 0;
    if (base < 2 || base > highest_base) throw malformed(token, "a base is from 2 to 36");
    const std::string digits = take_digits(rest, base);
    if (digits.empty() || !rest.empty()) {
        throw malformed(token, fmt::format("only digits of base {} may follow the `#`", base));
    }
    return checked(integer::parse(arena, digits, base), token);
}

// Exact, so that 0.1s is 100 whatever a double would make of it.
Term duration(Arena& arena, const Token& token, const std::string& whole,
              const std::string& fraction, const Unit& unit) {
    const Term digits = checked(integer::parse(arena, whole + fraction), token);
    const Term scaled =
        checked(number::multiply(arena, digits, Term::small(unit.milliseconds)), token);
    const Term divisor =
        checked(integer::parse(arena, "1" + std::string(fraction.size(), '0')), token);
    if (number::remainder(arena, scaled, divisor) != Term::small(0)) {
        throw SourceError(token.span, fmt::format("{} is not a whole number of milliseconds",
                                                  backquoted(token.text)));
    }
    return number::quotient(arena, scaled, divisor);
}

Term flonum(Arena& arena, const Token& token, const std::string& text) {
    double value = 0;
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (end != text.data() + text.size()) throw malformed(token, "a float is written as 1.5e-3");
    if (problem != std::errc()) {
        throw SourceError(token.span,
                          fmt::format("{} is out of a float's range", backquoted(token.text)));
    }
    return arena.flonum(value);
}

std::string hint_for(std::string_view whole, std::string_view rest) {
    if (whole == "0" && rest.starts_with('x')) return "hexadecimal is written as 16#ff";
    if (whole == "0" && rest.starts_with('b')) return "binary is written as 2#101";
    if (rest.starts_with('_')) return "an underscore goes between two digits";
    return "the units of a duration are ms, s, m and h";
}

}  // namespace

Term number_value(Arena& arena, const Token& token) {
    std::string_view rest = token.text;
    const std::string whole = take_digits(rest, 10);
    if (rest.empty()) return checked(integer::parse(arena, whole), token);
    if (rest.starts_with('#')) return based_integer(arena, token, whole, rest.substr(1));
    std::string fraction;
    if (rest.starts_with('.')) {
        rest.remove_prefix(1);
        fraction = take_digits(rest, 10);
    }
    if (const auto* unit = std::ranges::find(units, rest, &Unit::suffix); unit != units.end()) {
        return duration(arena, token, whole, fraction, *unit);
    }
    const bool has_exponent = rest.starts_with('e') || rest.starts_with('E');
    if (fraction.empty() && !has_exponent) throw malformed(token, hint_for(whole, rest));
    return flonum(arena, token, fmt::format("{}.{}0{}", whole, fraction, rest));
}

}  // namespace joist::assembler
