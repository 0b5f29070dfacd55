// Erlang's arithmetic, comparison and boolean operators, as functions.
#include <functional>

#include "vm/native_api/context.hpp"
#include "vm/natives/catalogue.hpp"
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
    {"erlang", "+", 1, guard, prefix<identity>, "A number, unchanged."},
    {"erlang", "-", 1, guard, prefix<number::negate>, "A number with the opposite sign."},
    {"erlang", "+", 2, guard, infix<number::add>, "The sum of two numbers."},
    {"erlang", "-", 2, guard, infix<number::subtract>, "The difference of two numbers."},
    {"erlang", "*", 2, guard, infix<number::multiply>, "The product of two numbers."},
    {"erlang", "/", 2, guard, infix<number::divide>, "The quotient of two numbers, as a float."},
    {"erlang", "div", 2, guard, infix<number::quotient>,
     "The quotient of two integers, rounded towards zero."},
    {"erlang", "rem", 2, guard, infix<number::remainder>,
     "The remainder of `div`, which has the sign of the dividend."},
    {"erlang", "band", 2, guard, infix<number::bit_and>, "The bits set in both integers."},
    {"erlang", "bor", 2, guard, infix<number::bit_or>, "The bits set in either integer."},
    {"erlang", "bxor", 2, guard, infix<number::bit_xor>, "The bits in which two integers differ."},
    {"erlang", "bnot", 1, guard, prefix<number::bit_not>, "An integer with every bit flipped."},
    {"erlang", "bsl", 2, guard, infix<number::shift_left>, "Shifts an integer left."},
    {"erlang", "bsr", 2, guard, infix<number::shift_right>,
     "Shifts an integer right, keeping its sign."},
    {"erlang", "<", 2, guard, ordered<true, false, false>,
     "Whether the first term sorts before the second."},
    {"erlang", "=<", 2, guard, ordered<true, true, false>,
     "Whether the first term sorts no later than the second."},
    {"erlang", ">", 2, guard, ordered<false, false, true>,
     "Whether the first term sorts after the second."},
    {"erlang", ">=", 2, guard, ordered<false, true, true>,
     "Whether the first term sorts no earlier than the second."},
    {"erlang", "==", 2, guard, ordered<false, true, false>,
     "Whether two terms are equal, taking 1 and 1.0 as equal."},
    {"erlang", "/=", 2, guard, ordered<true, false, true>,
     "Whether two terms differ, taking 1 and 1.0 as equal."},
    {"erlang", "=:=", 2, guard, exactly<true>, "Whether two terms are exactly the same."},
    {"erlang", "=/=", 2, guard, exactly<false>, "Whether two terms differ in any way."},
    {"erlang", "and", 2, guard, logical<std::logical_and<>>, "Whether both booleans are true."},
    {"erlang", "or", 2, guard, logical<std::logical_or<>>, "Whether either boolean is true."},
    {"erlang", "xor", 2, guard, logical<std::not_equal_to<>>, "Whether two booleans differ."},
    {"erlang", "not", 1, guard, logical_not, "The opposite of a boolean."},
    {"erlang", "min", 2, guard, min, "The lesser of two terms, or the first if they are equal."},
    {"erlang", "max", 2, guard, max, "The greater of two terms, or the first if they are equal."},
});

}  // namespace

Table operators_table() { return operators_natives; }

}  // namespace joist::natives
