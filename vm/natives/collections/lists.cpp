// The module `lists`. Each native here yields when its slice runs out, so none is given a list too
// long for it. Those that OTP writes in Erlang raise what that code raises, since a native takes
// the place of the loaded function.
#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/number.hpp"

namespace joist::natives {
namespace {

Result function_clause(Context& context) { return context.error("function_clause"_atom); }

struct Stop {
    Term rest;   // the cell that was found, or else the part of the list not yet seen
    bool found;  // if false and `rest` is a cell, the slice ran out
};

template <typename Predicate>
[[gnu::always_inline]] inline Stop scan(Context& context, Term list, Predicate is_wanted) {
    const std::size_t budget = context.steps_left();
    std::size_t steps = 0;
    for (; steps < budget && list.is_cons() && !is_wanted(list.head()); ++steps) list = list.tail();
    context.charge(steps);
    return {list, steps < budget && list.is_cons()};
}

Result reverse_onto(Context& context, Args args) {
    Arena& heap = context.heap();
    Term reversed = args[1];
    const Stop stop = scan(context, args[0], [&](Term element) {
        reversed = heap.cons(element, reversed);
        return false;
    });
    if (stop.rest.is_nil()) return reversed;
    if (!stop.rest.is_cons()) return context.badarg();
    return context.resume(reverse_onto, {stop.rest, reversed});
}

Result reverse(Context& context, Args args) {
    const Term list = args[0];
    if (!list.is_list() || (list.is_cons() && !list.tail().is_list())) {
        return function_clause(context);
    }
    return with_default<reverse_onto, Term::nil()>(context, args);
}

Result member(Context& context, Args args) {
    const Term wanted = args[0];
    const Stop stop = wanted.is_immediate()
                          ? scan(context, args[1], [=](Term other) { return other == wanted; })
                          : scan(context, args[1], [=](Term other) { return same(other, wanted); });
    if (stop.found || stop.rest.is_nil()) return make_boolean(stop.found);
    if (!stop.rest.is_cons()) return context.badarg();
    return context.resume(member, {wanted, stop.rest});
}

// Keys are compared with `==`, so an integer may equal a float.
Stop find_key(Context& context, Term key, std::size_t index, Term list) {
    const auto find = [&](auto is_key) {
        return scan(context, list, [=](Term tuple) {
            return tuple.is_tuple() && index < tuple.arity() && is_key(tuple[index]);
        });
    };
    if (key.is_small()) {
        return find([=](Term other) {
            return other == key || (other.is_float() && compare(other, key) == 0);
        });
    }
    if (key.is_immediate()) return find([=](Term other) { return other == key; });
    return find([=](Term other) { return compare(other, key) == 0; });
}

template <Term (*answer)(Arena&, Term tuple)>
Result key_search(Context& context, Args args) {
    if (!args[1].is_small() || args[1].small_value() < 1) return context.badarg();
    const Stop stop = find_key(context, args[0], args[1].size_value() - 1, args[2]);
    if (stop.found) return answer(context.heap(), stop.rest.head());
    if (stop.rest.is_nil()) return "false"_atom;
    if (!stop.rest.is_cons()) return context.badarg();
    return context.resume(key_search<answer>, {args[0], args[1], stop.rest});
}

Term as_it_is(Arena& /*arena*/, Term tuple) { return tuple; }
Term as_true(Arena& /*arena*/, Term /*tuple*/) { return "true"_atom; }
Term as_value(Arena& arena, Term tuple) { return arena.tuple({"value"_atom, tuple}); }

// The arguments are the first integer, how many are still to be made, and the later ones.
Result seq_onto(Context& context, Args args) {
    Arena& heap = context.heap();
    const Term first = args[0];
    const std::size_t count = std::min(args[1].size_value(), context.steps_left());
    const std::size_t left = args[1].size_value() - count;
    const bool all_small =
        first.is_small() && Term::fits_small(first.small_value() + args[1].small_value());
    const auto element = [&](std::size_t i) {
        const Term offset = Term::from_size(left + i);
        if (all_small) return Term::small(first.small_value() + offset.small_value());
        return number::add(heap, first, offset);
    };
    const Term list = make_list(heap, count, element, args[2]);
    context.charge(count);
    if (left == 0) return list;
    return context.resume(seq_onto, {first, Term::from_size(left), list});
}

Result seq(Context& context, Args args) {
    if (!args[0].is_integer() || !args[1].is_integer()) return function_clause(context);
    const Term span = number::subtract(context.heap(), args[1], args[0]);
    if (!span.is_value()) return context.checked(span);
    if (compare(span, Term::small(-1)) < 0) return function_clause(context);
    if (!span.is_small() || span.small_value() == Term::small_max) {
        return context.checked(Term::too_large());
    }
    const std::array state = {args[0], Term::small(span.small_value() + 1), Term::nil()};
    return seq_onto(context, state.data());
}

Result sum_onto(Context& context, Args args) {
    Term total = args[1];
    const Stop stop = scan(context, args[0], [&](Term element) {
        total = number::add(context.heap(), total, element);
        return !total.is_value();
    });
    if (stop.found || stop.rest.is_nil()) return context.checked(total, "badarith"_atom);
    if (!stop.rest.is_cons()) return function_clause(context);
    return context.resume(sum_onto, {stop.rest, total});
}

Result nth(Context& context, Args args) {
    if (!args[0].is_small() || args[0].small_value() < 1) return function_clause(context);
    std::size_t position = args[0].size_value();
    const Stop stop = scan(context, args[1], [&](Term /*element*/) { return --position == 0; });
    if (stop.found) return stop.rest.head();
    if (!stop.rest.is_cons()) return function_clause(context);
    return context.resume(nth, {Term::from_size(position), stop.rest});
}

using enum NativeKind;

constexpr auto lists_natives = std::to_array<Native>({
    {"lists:reverse(List) -> Reversed", pure, reverse,
     "Returns the elements of `List` in the opposite order."},
    {"lists:reverse(List, Tail) -> Reversed", pure, reverse_onto,
     "Puts the elements of `List`, in the opposite order, in front of `Tail`."},
    {"lists:member(Term, List) -> Boolean", pure, member,
     "Tells whether an element of `List` is exactly `Term`."},
    {"lists:keyfind(Key, Position, List) -> Tuple | false", pure, key_search<as_it_is>,
     "Finds the first tuple in `List` whose element at `Position` equals `Key`."},
    {"lists:keymember(Key, Position, List) -> Boolean", pure, key_search<as_true>,
     "Tells whether `List` has a tuple whose element at `Position` equals `Key`."},
    {"lists:keysearch(Key, Position, List) -> {value, Tuple} | false", pure, key_search<as_value>,
     "Finds the first tuple in `List` whose element at `Position` equals `Key`."},
    {"lists:seq(First, Last) -> Integers", pure, seq,
     "Lists the integers from `First` to `Last`, both included."},
    {"lists:sum(Numbers) -> Number", pure, with_default<sum_onto, Term::small(0)>,
     "Adds up a list of numbers."},
    {"lists:nth(Position, List) -> Element", pure, nth,
     "Returns the element of `List` at `Position`, counted from 1."},
});

}  // namespace

NativeGroup groups::lists() { return {"Lists, tuples and maps", lists_natives}; }

}  // namespace joist::natives
