// The module `maps`, and the guard functions on maps. Iteration is in map_iteration.cpp.
#include "vm/native_api/context.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/map.hpp"

namespace joist::natives {
namespace {

// Raises {badmap, Term} unless that argument is a map, so that `body` may rely on it.
template <std::size_t position, NativeBody body>
Result map_at(Context& context, Args args) {
    if (!args[position].is_map()) return context.error("badmap"_atom, args[position]);
    return body(context, args);
}

Result or_badkey(Context& context, Term outcome, Term key) {
    return outcome.is_value() ? outcome : context.error("badkey"_atom, key);
}

Result empty(Context& context, Args /*args*/) { return map::empty(context.heap()); }

Result size(Context& /*context*/, Args args) { return Term::from_size(map::size(args[0])); }

Result is_key(Context& /*context*/, Args args) {
    return make_boolean(map::get(args[1], args[0]).is_value());
}

Result get(Context& context, Args args) {
    return or_badkey(context, map::get(args[1], args[0]), args[0]);
}

Result find(Context& context, Args args) {
    const Term value = map::get(args[1], args[0]);
    return value.is_value() ? context.heap().tuple({"ok"_atom, value}) : "error"_atom;
}

Result put(Context& context, Args args) {
    return map::put(context.heap(), args[2], args[0], args[1]);
}

Result update(Context& context, Args args) {
    return or_badkey(context, map::update(context.heap(), args[2], args[0], args[1]), args[0]);
}

Result remove(Context& context, Args args) { return map::remove(context.heap(), args[1], args[0]); }

Result take(Context& context, Args args) {
    const Term value = map::get(args[1], args[0]);
    if (!value.is_value()) return "error"_atom;
    return context.heap().tuple({value, map::remove(context.heap(), args[1], args[0])});
}

// Storing one key takes about as long as a call.
void charge_entries(Context& context, std::size_t count) {
    context.charge(count * Context::steps_per_reduction);
}

Result build(Context& context, std::span<const map::Entry> entries) {
    charge_entries(context, entries.size());
    return map::from_entries(context.heap(), entries);
}

Result from_list(Context& context, Args args) {
    std::vector<map::Entry> entries;
    Term rest = args[0];
    for (; rest.is_cons() && rest.head().is_tuple(2); rest = rest.tail()) {
        entries.push_back({rest.head()[0], rest.head()[1]});
    }
    return rest.is_nil() ? build(context, entries) : context.badarg();
}

Result from_keys(Context& context, Args args) {
    std::vector<map::Entry> entries;
    Term rest = args[0];
    for (; rest.is_cons(); rest = rest.tail()) entries.push_back({rest.head(), args[1]});
    return rest.is_nil() ? build(context, entries) : context.badarg();
}

// The work is proportional to the smaller map, which is stored into the larger.
Result merge(Context& context, Args args) {
    const bool second_is_smaller = map::size(args[1]) <= map::size(args[0]);
    const Term smaller = second_is_smaller ? args[1] : args[0];
    Term merged = second_is_smaller ? args[0] : args[1];
    for (const auto [key, value] : map::entries(smaller)) {
        if (second_is_smaller || !map::get(merged, key).is_value()) {
            merged = map::put(context.heap(), merged, key, value);
        }
    }
    charge_entries(context, map::size(smaller));
    return merged;
}

// The smaller map is put into the larger.
std::size_t merge_work(Context& /*context*/, Args args) {
    return 16 * std::min(work::top_size(args[0]), work::top_size(args[1]));
}

using enum NativeKind;

constexpr auto maps_natives = std::to_array<Native>({
    {"erlang:map_size(Map) -> Integer", guard, map_at<0, size>, "Counts the keys of `Map`."},
    {"erlang:map_get(Key, Map) -> Value", guard, map_at<1, get>,
     "Returns the value of `Key`, or raises `{badkey, Key}` if it is missing."},
    {"erlang:is_map_key(Key, Map) -> Boolean", guard, map_at<1, is_key>,
     "Tells whether `Map` has `Key`."},
    {"maps:new() -> Map", pure, empty, "Returns the empty map."},
    {"maps:size(Map) -> Integer", pure, map_at<0, size>, "Counts the keys of `Map`."},
    {"maps:is_key(Key, Map) -> Boolean", pure, map_at<1, is_key>, "Tells whether `Map` has `Key`."},
    {"maps:get(Key, Map) -> Value", pure, map_at<1, get>,
     "Returns the value of `Key`, or raises `{badkey, Key}` if it is missing."},
    {"maps:find(Key, Map) -> {ok, Value} | error", pure, map_at<1, find>,
     "Looks `Key` up in `Map`, where it may be missing."},
    {"maps:put(Key, Value, Map) -> NewMap", pure, map_at<2, put>,
     "Returns `Map` with `Key` set to `Value`, whether or not it had that key."},
    {"maps:update(Key, Value, Map) -> NewMap", pure, map_at<2, update>,
     "Returns `Map` with a new value for `Key`, or raises `{badkey, Key}` if it is missing."},
    {"maps:remove(Key, Map) -> NewMap", pure, map_at<1, remove>,
     "Returns `Map` without `Key`, which may be missing."},
    {"maps:take(Key, Map) -> {Value, NewMap} | error", pure, map_at<1, take>,
     "Returns the value of `Key`, and `Map` without that key."},
    {"maps:from_list(Pairs) -> Map", pure, from_list,
     "Builds a map from a list of `{Key, Value}`. If a key comes twice, the later value wins.",
     work::times<work::top_of<0>, 8>},
    {"maps:from_keys(Keys, Value) -> Map", pure, from_keys,
     "Builds a map in which every key of a list has `Value`.", work::times<work::top_of<0>, 8>},
    {"maps:merge(Map1, Map2) -> Map", pure, map_at<0, map_at<1, merge>>,
     "Joins two maps. Where both have a key, the value in `Map2` wins.", merge_work},
});

}  // namespace

NativeGroup groups::maps() { return {"Lists, tuples and maps", maps_natives}; }

}  // namespace joist::natives
