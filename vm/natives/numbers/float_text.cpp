// Floats to and from text.
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/print.hpp"

namespace joist::natives {
namespace {

// Erlang's limit: a format that needs more raises `badarg`.
constexpr std::size_t max_float_characters = 255;

struct Format {
    enum class Style : std::uint8_t { scientific, decimals, shortest };

    Style style = Style::scientific;
    std::int64_t digits = 20;  // after the point
    bool compact = false;
};

std::optional<Format> read_format(Term options) {
    Format format;
    for (; options.is_cons(); options = options.tail()) {
        const Term option = options.head();
        const bool has_digits = option.is_tuple(2) && option[1].is_small();
        if (option == "compact"_atom) {
            format.compact = true;
        } else if (option == "short"_atom) {
            format.style = Format::Style::shortest;
        } else if (has_digits && option[0] == "decimals"_atom) {
            format = {Format::Style::decimals, option[1].small_value(), format.compact};
        } else if (has_digits && option[0] == "scientific"_atom) {
            format = {Format::Style::scientific, option[1].small_value(), format.compact};
        } else {
            break;
        }
    }
    if (!options.is_nil()) return std::nullopt;
    return format;
}

// Correctly rounded; empty if too long.
std::string exact_text(double value, std::chars_format style, std::int64_t digits) {
    std::array<char, max_float_characters> text;
    if (digits > std::ssize(text)) return {};
    const auto precision = static_cast<int>(std::max<std::int64_t>(digits, -1));
    const auto [end, error] = std::to_chars(text.begin(), text.end(), value, style, precision);
    return error == std::errc() ? std::string(text.data(), end) : std::string();
}

// Where the digits fit 64 bits, Erlang scales the fraction in floating point and rounds halves up.
// That gives 0.125 as "0.13" and 0.15 as "0.2", and programs print those digits.
std::string fixed_text(double value, std::int64_t digits) {
    constexpr std::int64_t max_scaled_digits = 18;
    constexpr double max_scaled_value = 0x1p53;
    const double magnitude = std::fabs(value);
    if (digits > max_scaled_digits || magnitude > max_scaled_value) {
        return exact_text(value, std::chars_format::fixed, digits);
    }
    std::uint64_t scale = 1;
    for (std::int64_t i = 0; i < digits; ++i) scale *= 10;
    const double whole = std::floor(magnitude);
    const auto fraction =
        static_cast<std::uint64_t>(std::round((magnitude - whole) * static_cast<double>(scale)));
    std::string text = std::signbit(value) ? "-" : "";
    text += std::to_string(static_cast<std::uint64_t>(whole) + fraction / scale);
    if (digits == 0) return text;
    // Adding the scale keeps the leading zeros; its own leading 1 makes way for the point.
    const std::size_t point = text.size();
    text += std::to_string(scale + fraction % scale);
    text[point] = '.';
    return text;
}

void drop_trailing_zeros(std::string& text) {
    if (std::ranges::count(text, '.') == 0) return;
    while (text.ends_with('0') && !text.ends_with(".0")) text.pop_back();
}

// Empty if the format cannot be met.
std::string formatted(double value, const Format& format) {
    if (format.style == Format::Style::shortest) return float_to_text(value);
    if (format.style == Format::Style::scientific) {
        return exact_text(value, std::chars_format::scientific, format.digits);
    }
    if (format.digits < 0) return {};
    std::string text = fixed_text(value, format.digits);
    if (format.compact) drop_trailing_zeros(text);
    return text;
}

template <TextMaker make>
Result to_text_with(Context& context, Args args) {
    const auto format = read_format(args[1]);
    if (!args[0].is_float() || !format) return context.badarg();
    const std::string text = formatted(args[0].float_value(), *format);
    return text.empty() ? context.badarg() : make(context.heap(), text);
}

template <TextMaker make>
constexpr NativeBody to_text = with_default<to_text_with<make>, Term::nil()>;

// The length of the float that `text` starts with, or zero. A comma may stand for the point.
std::size_t float_length(std::string_view text) {
    std::size_t at = 0;
    const auto take = [&](std::string_view allowed) {
        const bool taken = at < text.size() && allowed.find(text[at]) != std::string_view::npos;
        if (taken) ++at;
        return taken;
    };
    const auto take_digits = [&] {
        const std::size_t start = at;
        at = std::min(text.find_first_not_of("0123456789", at), text.size());
        return at > start;
    };
    take("+-");
    if (!take_digits() || !take(".,") || !take_digits()) return 0;
    const std::size_t without_exponent = at;
    if (!take("eE")) return at;
    take("+-");
    return take_digits() ? at : without_exponent;
}

// Gives none() unless all of the text is a float within range.
Term parse(Context& context, std::string text) {
    context.charge(text.size());
    if (text.empty() || float_length(text) != text.size()) return Term::none();
    std::ranges::replace(text, ',', '.');
    // from_chars would not tell an underflow, which is zero, from an overflow, which is an error.
    const double value = std::strtod(text.c_str(), nullptr);
    return std::isfinite(value) ? context.heap().flonum(value) : Term::none();
}

template <TextReader read>
Result from_text(Context& context, Args args) {
    auto text = read(args[0]);
    return text ? context.checked(parse(context, std::move(*text))) : context.badarg();
}

bool may_be_in_float(Term character) {
    constexpr std::string_view allowed = "0123456789+-.,eE";
    return is_byte(character) &&
           allowed.find(static_cast<char>(character.size_value())) != std::string_view::npos;
}

Result leading_float(Context& context, Args args) {
    // A float has at most two signs, a point and an `e`, so the next such mark ends the search.
    constexpr int max_marks = 4;
    Arena& heap = context.heap();
    if (!args[0].is_list()) return heap.tuple({"error"_atom, "not_a_list"_atom});
    std::string text;
    int marks = 0;
    Term rest = args[0];
    for (; rest.is_cons() && may_be_in_float(rest.head()) && marks <= max_marks;
         rest = rest.tail()) {
        text += static_cast<char>(rest.head().size_value());
        if (text.size() == long_work) effort::announce();
        if (text.back() < '0' || text.back() > '9') ++marks;
    }
    text.resize(float_length(text));
    rest = args[0];
    for (std::size_t i = 0; i < text.size(); ++i) rest = rest.tail();
    const Term value = parse(context, std::move(text));
    return value.is_value() ? heap.tuple({value, rest})
                            : heap.tuple({"error"_atom, "no_float"_atom});
}

using enum NativeKind;

constexpr auto float_text_natives = std::to_array<Native>({
    {"erlang:float_to_list(Float) -> String", pure, to_text<text_as_list>,
     "Writes `Float` in scientific notation with 20 decimals."},
    {"erlang:float_to_list(Float, Options) -> String", pure, to_text_with<text_as_list>,
     "Writes `Float` as the options `{decimals, N}`, `compact`, `{scientific, N}` or `short` say."},
    {"erlang:float_to_binary(Float) -> Binary", pure, to_text<bits::from_bytes>,
     "Writes `Float` in scientific notation with 20 decimals."},
    {"erlang:float_to_binary(Float, Options) -> Binary", pure, to_text_with<bits::from_bytes>,
     "Writes `Float` as the options `{decimals, N}`, `compact`, `{scientific, N}` or `short` say."},
    {"erlang:list_to_float(String) -> Float", pure, from_text<text_of_byte_list>,
     "Parses a float, which needs digits on both sides of its point."},
    {"erlang:binary_to_float(Binary) -> Float", pure, from_text<text_of_binary>,
     "Parses a float, which needs digits on both sides of its point."},
    {"string:list_to_float(String) -> {Float, Rest} | {error, Reason}", pure, leading_float,
     "Parses the float that `String` starts with, and returns the characters after it too."},
});

}  // namespace

NativeGroup groups::float_text() { return {"Numbers", float_text_natives}; }

}  // namespace joist::natives
