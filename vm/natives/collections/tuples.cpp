// Reading tuples, and making changed copies of them.
#include "vm/assert.hpp"
#include "vm/native_api/context.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

// Positions count from 1. Zero and negative ones wrap around to above any `last`.
bool is_position(Term position, std::size_t last) {
    return position.is_small() && position.size_value() - 1 < last;
}

bool has_position(Term tuple, Term position) {
    return tuple.is_tuple() && is_position(position, tuple.arity());
}

Term blank_tuple(Context& context, std::size_t arity) {
    context.charge(arity);
    return context.heap().box(Box::tuple, arity);
}

Result element(Context& context, Args args) {
    if (!has_position(args[1], args[0])) return context.badarg();
    return args[1][args[0].size_value() - 1];
}

Result setelement(Context& context, Args args) {
    if (!has_position(args[1], args[0])) return context.badarg();
    context.charge(args[1].arity());
    const Term result = context.heap().tuple(args[1].fields());
    result.fields()[args[0].size_value() - 1] = args[2];
    return result;
}

Result tuple_size(Context& context, Args args) {
    if (!args[0].is_tuple()) return context.badarg();
    return Term::from_size(args[0].arity());
}

Result tuple_or_binary_size(Context& context, Args args) {
    if (args[0].is_bitstring()) return Term::from_size(byte_count(args[0]));
    return tuple_size(context, args);
}

Result make_tuple(Context& context, Args args) {
    if (!args[0].is_size() || args[0].size_value() > max_tuple_arity) return context.badarg();
    const Term result = blank_tuple(context, args[0].size_value());
    std::ranges::fill(result.fields(), args[1]);
    return result;
}

Result make_tuple_with(Context& context, Args args) {
    const Result made = make_tuple(context, args);
    if (!made.is_value()) return made;
    Term rest = args[2];
    std::size_t steps = 0;
    for (; rest.is_cons(); rest = rest.tail(), ++steps) {
        const Term pair = rest.head();
        if (!pair.is_tuple(2) || !has_position(made.value(), pair[0])) break;
        made.value().fields()[pair[0].size_value() - 1] = pair[1];
    }
    context.charge(steps);
    return rest.is_nil() ? made : context.badarg();
}

Result insert(Context& context, Term tuple, std::size_t index, Term value) {
    JOIST_ASSERT(index <= tuple.arity());
    if (tuple.arity() == max_tuple_arity) return context.badarg();
    const Term result = blank_tuple(context, tuple.arity() + 1);
    std::ranges::copy(tuple.fields().first(index), result.fields().begin());
    result.fields()[index] = value;
    std::ranges::copy(tuple.fields().subspan(index), result.fields().subspan(index + 1).begin());
    return result;
}

Result append_element(Context& context, Args args) {
    if (!args[0].is_tuple()) return context.badarg();
    return insert(context, args[0], args[0].arity(), args[1]);
}

Result insert_element(Context& context, Args args) {
    if (!args[1].is_tuple() || !is_position(args[0], args[1].arity() + 1)) return context.badarg();
    return insert(context, args[1], args[0].size_value() - 1, args[2]);
}

Result delete_element(Context& context, Args args) {
    if (!has_position(args[1], args[0])) return context.badarg();
    const std::span<const Term> old = args[1].fields();
    const std::size_t index = args[0].size_value() - 1;
    const Term result = blank_tuple(context, old.size() - 1);
    const auto gap = std::ranges::copy(old.first(index), result.fields().begin()).out;
    std::ranges::copy(old.subspan(index + 1), gap);
    return result;
}

Result tuple_to_list(Context& context, Args args) {
    const Term tuple = args[0];
    if (!tuple.is_tuple()) return context.badarg();
    context.charge(tuple.arity());
    return make_list(context.heap(), tuple.arity(), [&](std::size_t i) { return tuple[i]; });
}

Result list_to_tuple(Context& context, Args args) {
    Term list = args[0];
    const auto length = proper_length(list);
    if (!length || *length > max_tuple_arity) return context.badarg();
    const Term result = blank_tuple(context, *length);
    for (Term& field : result.fields()) {
        field = list.head();
        list = list.tail();
    }
    return result;
}

using enum NativeKind;

constexpr auto tuples_natives = std::to_array<Native>({
    {"erlang:element(Position, Tuple) -> Element", guard, element,
     "Returns the element of `Tuple` at `Position`, counted from 1."},
    {"erlang:setelement(Position, Tuple, Value) -> NewTuple", pure, setelement,
     "Copies `Tuple` with `Value` in place of the element at `Position`."},
    {"erlang:tuple_size(Tuple) -> Integer", guard, tuple_size, "Counts the elements of `Tuple`."},
    {"erlang:size(TupleOrBitstring) -> Integer", guard, tuple_or_binary_size,
     "Counts the elements of a tuple, or the whole bytes of a bitstring."},
    {"erlang:make_tuple(Size, Value) -> Tuple", pure, make_tuple,
     "Builds a tuple of `Size` elements that are all `Value`.", work::count_in<0>},
    {"erlang:make_tuple(Size, Default, Pairs) -> Tuple", pure, make_tuple_with,
     "Builds a tuple of `Size` elements that are `Default`, except at each `{Position, Value}` in "
     "`Pairs`.",
     work::count_in<0>},
    {"erlang:append_element(Tuple, Value) -> NewTuple", pure, append_element,
     "Copies `Tuple` with `Value` added at its end.", work::top_of<0>},
    {"erlang:insert_element(Position, Tuple, Value) -> NewTuple", pure, insert_element,
     "Copies `Tuple` with `Value` inserted at `Position`.", work::over<work::top_of<1>, 4>},
    {"erlang:delete_element(Position, Tuple) -> NewTuple", pure, delete_element,
     "Copies `Tuple` without the element at `Position`.", work::over<work::top_of<1>, 4>},
    {"erlang:tuple_to_list(Tuple) -> List", pure, tuple_to_list, "Lists the elements of `Tuple`.",
     work::top_of<0>},
    {"erlang:list_to_tuple(List) -> Tuple", pure, list_to_tuple,
     "Builds a tuple of the elements of `List`.", work::top_of<0>},
});

}  // namespace

NativeGroup groups::tuples() { return {"Lists, tuples and maps", tuples_natives}; }

}  // namespace joist::natives
