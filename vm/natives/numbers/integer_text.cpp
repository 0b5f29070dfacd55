// Integers to and from text.
#include <charconv>

#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/integer.hpp"

namespace joist::natives {
namespace {

constexpr int max_base = 36;

bool is_base(Term base) {
    return base.is_small() && base.small_value() >= 2 && base.small_value() <= max_base;
}

int base_value(Term base) { return static_cast<int>(base.small_value()); }

bool is_digit(Term character, int base) {
    if (!is_byte(character)) return false;
    const char text = static_cast<char>(character.size_value());
    int value = 0;
    return std::from_chars(&text, &text + 1, value, base).ec == std::errc();
}

template <TextMaker make>
Result integer_to_text(Context& context, Args args) {
    if (!args[0].is_integer() || !is_base(args[1])) return context.badarg();
    const int base = base_value(args[1]);
    // to_chars writes digits above 9 in lower case, and Erlang in capitals.
    if (args[0].is_small() && base <= 10) {
        std::array<char, 64> text;
        const char* end = std::to_chars(text.begin(), text.end(), args[0].small_value(), base).ptr;
        return make(context.heap(), {text.data(), end});
    }
    const std::string text = integer::to_text(args[0], base);
    context.charge(text.size());
    return make(context.heap(), text);
}

template <TextReader read>
Term parse(Context& context, Term source, Term base) {
    const auto text = is_base(base) ? read(source) : std::nullopt;
    if (!text) return Term::none();
    context.charge(text->size());
    return integer::parse(context.heap(), *text, base_value(base));
}

template <TextReader read>
Result integer_from_text(Context& context, Args args) {
    return context.checked(parse<read>(context, args[0], args[1]));
}

template <NativeBody body>
constexpr NativeBody in_decimal = with_default<body, Term::small(10)>;

// OTP 29 finishes long numbers in Erlang when this answers `big`; here it never needs to.
Result binary_to_integer_or_reason(Context& context, Args args) {
    const Term value = parse<text_of_binary>(context, args[0], args[1]);
    return value == Term::none() ? "badarg"_atom : context.checked(value);
}

// {Integer, Rest}, or an atom that says why not.
Result leading_integer(Context& context, Args args) {
    Term rest = args[0];
    if (rest.is_nil()) return "no_integer"_atom;
    if (!rest.is_cons()) return "not_a_list"_atom;
    if (!is_base(args[1])) return "badarg"_atom;
    const int base = base_value(args[1]);
    std::string text;
    const auto take = [&] {
        text += static_cast<char>(rest.head().size_value());
        rest = rest.tail();
    };
    if (rest.head() == Term::small('+') || rest.head() == Term::small('-')) take();
    while (rest.is_cons() && is_digit(rest.head(), base)) take();
    context.charge(text.size());
    const Term value = integer::parse(context.heap(), text, base);
    if (value == Term::none()) return "no_integer"_atom;
    return value.is_value() ? context.heap().tuple({value, rest}) : context.checked(value);
}

Result leading_decimal(Context& context, Args args) {
    const Result outcome = in_decimal<leading_integer>(context, args);
    if (!outcome.is_value() || !outcome.value().is_atom()) return outcome;
    return context.heap().tuple({"error"_atom, outcome.value()});
}

using enum NativeKind;

constexpr auto integer_text_natives = std::to_array<Native>({
    {"erlang:integer_to_list(Integer) -> String", pure, in_decimal<integer_to_text<text_as_list>>,
     "Writes `Integer` in decimal digits.", work::times<work::top_of<0>, 8>},
    {"erlang:integer_to_list(Integer, Base) -> String", pure, integer_to_text<text_as_list>,
     "Writes `Integer` in a base from 2 to 36, with capital letters.",
     work::times<work::top_of<0>, 8>},
    {"erlang:integer_to_binary(Integer) -> Binary", pure,
     in_decimal<integer_to_text<bits::from_bytes>>, "Writes `Integer` in decimal digits.",
     work::times<work::top_of<0>, 8>},
    {"erlang:integer_to_binary(Integer, Base) -> Binary", pure, integer_to_text<bits::from_bytes>,
     "Writes `Integer` in a base from 2 to 36, with capital letters.",
     work::times<work::top_of<0>, 8>},
    {"erlang:list_to_integer(String) -> Integer", pure,
     in_decimal<integer_from_text<text_of_byte_list>>,
     "Parses decimal digits, with an optional sign.", work::times<work::top_of<0>, 8>},
    {"erlang:list_to_integer(String, Base) -> Integer", pure, integer_from_text<text_of_byte_list>,
     "Parses digits in a base from 2 to 36, with an optional sign.",
     work::times<work::top_of<0>, 8>},
    {"erlang:binary_to_integer(Binary) -> Integer", pure,
     in_decimal<integer_from_text<text_of_binary>>, "Parses decimal digits, with an optional sign.",
     work::times<work::top_of<0>, 8>},
    {"erlang:binary_to_integer(Binary, Base) -> Integer", pure, integer_from_text<text_of_binary>,
     "Parses digits in a base from 2 to 36, with an optional sign.",
     work::times<work::top_of<0>, 8>},
    {"string:list_to_integer(String) -> {Integer, Rest} | {error, Reason}", pure, leading_decimal,
     "Parses the decimal integer that `String` starts with, and returns the characters after it "
     "too."},
    {"erts_internal:list_to_integer(String, Base) -> {Integer, Rest} | no_integer | not_a_list | "
     "badarg",
     pure, leading_integer, "Parses the integer in `Base` that `String` starts with.",
     work::times<work::top_of<0>, 8>},
    {"erts_internal:binary_to_integer(Binary, Base) -> Integer | badarg", pure,
     binary_to_integer_or_reason,
     "Parses an integer in `Base`, and returns `badarg` rather than raise it.",
     work::times<work::top_of<0>, 8>},
});

}  // namespace

NativeGroup groups::integer_text() { return {"Numbers", integer_text_natives}; }

}  // namespace joist::natives
