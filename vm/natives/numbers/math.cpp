// The module `math`, and the functions of `erlang` that round or convert one number.
#include <cmath>
#include <numbers>

#include "vm/native_api/context.hpp"
#include "vm/natives/catalogue.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/number.hpp"

namespace joist::natives {
namespace {

Result absolute(Context& context, Args args) {
    const Term value = args[0];
    if (value.is_float()) return context.heap().flonum(std::fabs(value.float_value()));
    if (!value.is_integer()) return context.badarg();
    if (!integer::is_negative(value)) return value;
    return context.checked(number::negate(context.heap(), value));
}

Result to_float(Context& context, Args args) {
    if (args[0].is_float()) return args[0];
    const auto value = number::to_double(args[0]);
    if (!value) return context.badarg();
    return context.heap().flonum(*value);
}

template <double (*rounded)(double)>
Result to_integer(Context& context, Args args) {
    if (args[0].is_integer()) return args[0];
    if (!args[0].is_float()) return context.badarg();
    return integer::from_double(context.heap(), rounded(args[0].float_value()));
}

Result finite(Context& context, double value) {
    if (!std::isfinite(value)) return context.error("badarith"_atom);
    return context.heap().flonum(value);
}

// For an argument that has no value as a double.
Result refuse(Context& context, Term argument) {
    return context.error(argument.is_number() ? "badarith"_atom : "badarg"_atom);
}

template <double (*function)(double)>
Result of_one(Context& context, Args args) {
    const auto x = number::to_double(args[0]);
    return x ? finite(context, function(*x)) : refuse(context, args[0]);
}

template <double (*function)(double, double)>
Result of_two(Context& context, Args args) {
    const auto x = number::to_double(args[0]);
    if (!x) return refuse(context, args[0]);
    const auto y = number::to_double(args[1]);
    return y ? finite(context, function(*x, *y)) : refuse(context, args[1]);
}

template <int multiple>
Result pi_times(Context& context, Args /*args*/) {
    return context.heap().flonum(multiple * std::numbers::pi);
}

using enum NativeKind;

constexpr auto math_natives = std::to_array<Native>({
    {"erlang", "abs", 1, guard, absolute, "A number without its sign."},
    {"erlang", "float", 1, guard, to_float, "A number as a float."},
    {"erlang", "trunc", 1, guard, to_integer<std::trunc>, "Rounds a number towards zero."},
    {"erlang", "round", 1, guard, to_integer<std::round>,
     "The nearest integer, with halves rounded away from zero."},
    {"erlang", "floor", 1, guard, to_integer<std::floor>, "Rounds a number down to an integer."},
    {"erlang", "ceil", 1, guard, to_integer<std::ceil>, "Rounds a number up to an integer."},
    {"math", "acos", 1, pure, of_one<std::acos>, "The inverse cosine, in radians."},
    {"math", "acosh", 1, pure, of_one<std::acosh>, "The inverse hyperbolic cosine."},
    {"math", "asin", 1, pure, of_one<std::asin>, "The inverse sine, in radians."},
    {"math", "asinh", 1, pure, of_one<std::asinh>, "The inverse hyperbolic sine."},
    {"math", "atan", 1, pure, of_one<std::atan>, "The inverse tangent, in radians."},
    {"math", "atan2", 2, pure, of_two<std::atan2>,
     "The angle of a point given as Y and X, in radians."},
    {"math", "atanh", 1, pure, of_one<std::atanh>, "The inverse hyperbolic tangent."},
    {"math", "ceil", 1, pure, of_one<std::ceil>, "Rounds a number up to a whole float."},
    {"math", "cos", 1, pure, of_one<std::cos>, "The cosine of an angle in radians."},
    {"math", "cosh", 1, pure, of_one<std::cosh>, "The hyperbolic cosine."},
    {"math", "erf", 1, pure, of_one<std::erf>, "The Gauss error function."},
    {"math", "erfc", 1, pure, of_one<std::erfc>, "One minus `erf`, accurate for large arguments."},
    {"math", "exp", 1, pure, of_one<std::exp>, "Raises e to a power."},
    {"math", "floor", 1, pure, of_one<std::floor>, "Rounds a number down to a whole float."},
    {"math", "fmod", 2, pure, of_two<std::fmod>, "The remainder of a division, as a float."},
    {"math", "log", 1, pure, of_one<std::log>, "The natural logarithm."},
    {"math", "log10", 1, pure, of_one<std::log10>, "The logarithm to base 10."},
    {"math", "log2", 1, pure, of_one<std::log2>, "The logarithm to base 2."},
    {"math", "pi", 0, pure, pi_times<1>, "Half a turn, in radians."},
    {"math", "pow", 2, pure, of_two<std::pow>, "Raises a number to a power, giving a float."},
    {"math", "sin", 1, pure, of_one<std::sin>, "The sine of an angle in radians."},
    {"math", "sinh", 1, pure, of_one<std::sinh>, "The hyperbolic sine."},
    {"math", "sqrt", 1, pure, of_one<std::sqrt>, "The square root."},
    {"math", "tan", 1, pure, of_one<std::tan>, "The tangent of an angle in radians."},
    {"math", "tanh", 1, pure, of_one<std::tanh>, "The hyperbolic tangent."},
    {"math", "tau", 0, pure, pi_times<2>, "A whole turn, in radians."},
});

}  // namespace

Table math_table() { return math_natives; }

}  // namespace joist::natives
