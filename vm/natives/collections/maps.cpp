// The module `maps`, and the guard functions on maps. Iteration is in map_iteration.cpp.
#include "vm/native_api/context.hpp"
#include "vm/natives/catalogue.hpp"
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
    {"erlang", "map_size", 1, guard, map_at<0, size>, "The number of keys in a map."},
    {"erlang", "map_get", 2, guard, map_at<1, get>, "The value of a key in a map."},
    {"erlang", "is_map_key", 2, guard, map_at<1, is_key>, "Whether a map has a key."},
    {"maps", "new", 0, pure, empty, "The empty map."},
    {"maps", "size", 1, pure, map_at<0, size>, "Another name for `map_size`."},
    {"maps", "is_key", 2, pure, map_at<1, is_key>, "Another name for `is_map_key`."},
    {"maps", "get", 2, pure, map_at<1, get>,
     "The value of a key; raises `{badkey, Key}` if it is absent."},
    {"maps", "find", 2, pure, map_at<1, find>,
     "Gives `{ok, Value}` for a key, or `error` if it is absent."},
    {"maps", "put", 3, pure, map_at<2, put>, "A map with a key set to a value."},
    {"maps", "update", 3, pure, map_at<2, update>,
     "As `put`, but raises `{badkey, Key}` if the key is absent."},
    {"maps", "remove", 2, pure, map_at<1, remove>, "A map without a key."},
    {"maps", "take", 2, pure, map_at<1, take>,
     "Gives `{Value, MapWithoutKey}`, or `error` if the key is absent."},
    {"maps", "from_list", 1, pure, from_list,
     "The map of a list of `{Key, Value}` pairs, in which later pairs win.",
     work::times<work::top_of<0>, 8>},
    {"maps", "from_keys", 2, pure, from_keys,
     "The map that gives every key of a list the same value.", work::times<work::top_of<0>, 8>},
    {"maps", "merge", 2, pure, map_at<0, map_at<1, merge>>,
     "The keys of two maps together; where both have one, the second map's value wins.",
     merge_work},
});

}  // namespace

Table maps_table() { return maps_natives; }

}  // namespace joist::natives
