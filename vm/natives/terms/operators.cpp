// Erlang's arithmetic, comparison and boolean operators, as functions.
#include <functional>

#include "vm/native_api/context.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/number.hpp"

namespace joist::natives {
namespace {

template <Term (*operation)(Arena&, Term, Term)>
Result infix(Context& context, Args args) {
    return context.checked(operation(context.heap(), args[0], args[1]), "badarith"_atom);
}

template <Term (*operation)(Arena&, Term)>
Result prefix(Context& context, Args args) {
    return context.checked(operation(context.heap(), args[0]), "badarith"_atom);
}

Term identity(Arena& /*arena*/, Term a) { return a.is_number() ? a : Term::none(); }

// Each flag is the answer for one outcome of the comparison.
template <bool less, bool equal, bool greater>
Result ordered(Context& /*context*/, Args args) {
    const auto order = compare(args[0], args[1]);
    if (order == 0) return make_boolean(equal);
    return make_boolean(order < 0 ? less : greater);
}

template <bool wanted>
Result exactly(Context& /*context*/, Args args) {
    return make_boolean(same(args[0], args[1]) == wanted);
}

template <typename Operation>
Result logical(Context& context, Args args) {
    if (!is_boolean(args[0]) || !is_boolean(args[1])) return context.badarg();
    return make_boolean(Operation()(args[0] == "true"_atom, args[1] == "true"_atom));
}

Result logical_not(Context& context, Args args) {
    if (!is_boolean(args[0])) return context.badarg();
    return make_boolean(args[0] == "false"_atom);
}

Result min(Context& /*context*/, Args args) {
    return compare(args[0], args[1]) > 0 ? args[1] : args[0];
}

Result max(Context& /*context*/, Args args) {
    return compare(args[0], args[1]) < 0 ? args[1] : args[0];
}

using enum NativeKind;

constexpr auto operators_natives = std::to_array<Native>({
    {"erlang:'+'(Number) -> Number", guard, prefix<identity>, "Returns `Number` unchanged."},
    {"erlang:'-'(Number) -> Number", guard, prefix<number::negate>, "Negates `Number`."},
    {"erlang:'+'(A, B) -> Number", guard, infix<number::add>, "Adds two numbers."},
    {"erlang:'-'(A, B) -> Number", guard, infix<number::subtract>, "Subtracts `B` from `A`."},
    {"erlang:'*'(A, B) -> Number", guard, infix<number::multiply>, "Multiplies two numbers."},
    {"erlang:'/'(A, B) -> Float", guard, infix<number::divide>, "Divides `A` by `B`."},
    {"erlang:div(A, B) -> Integer", guard, infix<number::quotient>,
     "Divides the integer `A` by `B`, rounding towards zero."},
    {"erlang:rem(A, B) -> Integer", guard, infix<number::remainder>,
     "Returns the remainder of the integer `A` divided by `B`, with the sign of `A`."},
    {"erlang:band(A, B) -> Integer", guard, infix<number::bit_and>,
     "Computes the bitwise and of two integers."},
    {"erlang:bor(A, B) -> Integer", guard, infix<number::bit_or>,
     "Computes the bitwise or of two integers."},
    {"erlang:bxor(A, B) -> Integer", guard, infix<number::bit_xor>,
     "Computes the bitwise exclusive or of two integers."},
    {"erlang:bnot(Integer) -> Integer", guard, prefix<number::bit_not>,
     "Flips every bit of `Integer`."},
    {"erlang:bsl(Integer, Bits) -> Integer", guard, infix<number::shift_left>,
     "Shifts `Integer` left by `Bits`."},
    {"erlang:bsr(Integer, Bits) -> Integer", guard, infix<number::shift_right>,
     "Shifts `Integer` right by `Bits`, keeping its sign."},
    {"erlang:'<'(A, B) -> Boolean", guard, ordered<true, false, false>,
     "Tells whether `A` is less than `B` in the order of terms."},
    {"erlang:'=<'(A, B) -> Boolean", guard, ordered<true, true, false>,
     "Tells whether `A` is less than or equal to `B` in the order of terms."},
    {"erlang:'>'(A, B) -> Boolean", guard, ordered<false, false, true>,
     "Tells whether `A` is greater than `B` in the order of terms."},
    {"erlang:'>='(A, B) -> Boolean", guard, ordered<false, true, true>,
     "Tells whether `A` is greater than or equal to `B` in the order of terms."},
    {"erlang:'=='(A, B) -> Boolean", guard, ordered<false, true, false>,
     "Tells whether two terms are equal, taking 1 and 1.0 as equal."},
    {"erlang:'/='(A, B) -> Boolean", guard, ordered<true, false, true>,
     "Tells whether two terms differ, taking 1 and 1.0 as equal."},
    {"erlang:'=:='(A, B) -> Boolean", guard, exactly<true>,
     "Tells whether two terms are exactly equal, taking 1 and 1.0 as different."},
    {"erlang:'=/='(A, B) -> Boolean", guard, exactly<false>,
     "Tells whether two terms differ, taking 1 and 1.0 as different."},
    {"erlang:and(A, B) -> Boolean", guard, logical<std::logical_and<>>,
     "Tells whether both of two booleans are true."},
    {"erlang:or(A, B) -> Boolean", guard, logical<std::logical_or<>>,
     "Tells whether at least one of two booleans is true."},
    {"erlang:xor(A, B) -> Boolean", guard, logical<std::not_equal_to<>>,
     "Tells whether exactly one of two booleans is true."},
    {"erlang:not(Boolean) -> Boolean", guard, logical_not, "Returns the opposite of a boolean."},
    {"erlang:min(A, B) -> A | B", guard, min,
     "Returns the lesser of two terms, or `A` if they are equal."},
    {"erlang:max(A, B) -> A | B", guard, max,
     "Returns the greater of two terms, or `A` if they are equal."},
});

}  // namespace

NativeGroup groups::operators() { return {"Operators", operators_natives}; }

}  // namespace joist::natives
