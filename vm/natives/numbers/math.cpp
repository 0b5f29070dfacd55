// The module `math`, and the functions of `erlang` that round or convert one number.
#include <cmath>
#include <numbers>

#include "vm/native_api/context.hpp"
#include "vm/natives/groups.hpp"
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
    {"erlang:abs(Number) -> Number", guard, absolute, "Returns the absolute value of `Number`."},
    {"erlang:float(Number) -> Float", guard, to_float, "Converts `Number` to a float."},
    {"erlang:trunc(Number) -> Integer", guard, to_integer<std::trunc>,
     "Rounds `Number` towards zero."},
    {"erlang:round(Number) -> Integer", guard, to_integer<std::round>,
     "Rounds `Number` to the nearest integer, and halves away from zero."},
    {"erlang:floor(Number) -> Integer", guard, to_integer<std::floor>, "Rounds `Number` down."},
    {"erlang:ceil(Number) -> Integer", guard, to_integer<std::ceil>, "Rounds `Number` up."},
    {"math:acos(X) -> Radians", pure, of_one<std::acos>, "Computes the inverse cosine of `X`."},
    {"math:acosh(X) -> Float", pure, of_one<std::acosh>,
     "Computes the inverse hyperbolic cosine of `X`."},
    {"math:asin(X) -> Radians", pure, of_one<std::asin>, "Computes the inverse sine of `X`."},
    {"math:asinh(X) -> Float", pure, of_one<std::asinh>,
     "Computes the inverse hyperbolic sine of `X`."},
    {"math:atan(X) -> Radians", pure, of_one<std::atan>, "Computes the inverse tangent of `X`."},
    {"math:atan2(Y, X) -> Radians", pure, of_two<std::atan2>,
     "Computes the angle from the positive X axis to the point at `X` and `Y`."},
    {"math:atanh(X) -> Float", pure, of_one<std::atanh>,
     "Computes the inverse hyperbolic tangent of `X`."},
    {"math:ceil(X) -> Float", pure, of_one<std::ceil>,
     "Rounds `X` up to a whole number, as a float."},
    {"math:cos(Radians) -> Float", pure, of_one<std::cos>, "Computes the cosine of an angle."},
    {"math:cosh(X) -> Float", pure, of_one<std::cosh>, "Computes the hyperbolic cosine of `X`."},
    {"math:erf(X) -> Float", pure, of_one<std::erf>, "Computes the Gauss error function of `X`."},
    {"math:erfc(X) -> Float", pure, of_one<std::erfc>,
     "Computes `1 - erf(X)`, accurately even for a large `X`."},
    {"math:exp(X) -> Float", pure, of_one<std::exp>, "Raises e to the power `X`."},
    {"math:floor(X) -> Float", pure, of_one<std::floor>,
     "Rounds `X` down to a whole number, as a float."},
    {"math:fmod(X, Y) -> Float", pure, of_two<std::fmod>,
     "Computes the remainder of `X` divided by `Y`, with the sign of `X`."},
    {"math:log(X) -> Float", pure, of_one<std::log>, "Computes the natural logarithm of `X`."},
    {"math:log10(X) -> Float", pure, of_one<std::log10>,
     "Computes the logarithm of `X` to base 10."},
    {"math:log2(X) -> Float", pure, of_one<std::log2>, "Computes the logarithm of `X` to base 2."},
    {"math:pi() -> Float", pure, pi_times<1>, "Returns pi, which is half a turn in radians."},
    {"math:pow(X, Y) -> Float", pure, of_two<std::pow>, "Raises `X` to the power `Y`."},
    {"math:sin(Radians) -> Float", pure, of_one<std::sin>, "Computes the sine of an angle."},
    {"math:sinh(X) -> Float", pure, of_one<std::sinh>, "Computes the hyperbolic sine of `X`."},
    {"math:sqrt(X) -> Float", pure, of_one<std::sqrt>, "Computes the square root of `X`."},
    {"math:tan(Radians) -> Float", pure, of_one<std::tan>, "Computes the tangent of an angle."},
    {"math:tanh(X) -> Float", pure, of_one<std::tanh>, "Computes the hyperbolic tangent of `X`."},
    {"math:tau() -> Float", pure, pi_times<2>,
     "Returns twice pi, which is a whole turn in radians."},
});

}  // namespace

NativeGroup groups::math() { return {"Numbers", math_natives}; }

}  // namespace joist::natives
