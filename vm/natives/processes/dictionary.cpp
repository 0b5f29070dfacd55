#include "vm/natives/processes/dictionary.hpp"

#include "vm/native_api/repeatable.hpp"
#include "vm/natives/catalogue.hpp"
#include "vm/proc/process.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/map.hpp"

namespace joist::natives {
namespace {

// A list of what `item` makes of each entry, where that is a value.
Term gather(Context& context, auto item) {
    const Term dictionary = context.process().dictionary;
    if (dictionary.is_nil()) return Term::nil();
    constexpr std::size_t steps_per_entry = 4;
    effort::expect(map::size(dictionary) * steps_per_entry);
    context.charge(map::size(dictionary));
    ListBuilder list(context.heap());
    for (const map::Entry& entry : map::entries(dictionary)) {
        if (const Term made = item(entry); made.is_value()) list.add(made);
    }
    return list.finish();
}

Result get_entry(Context& context, Args args) {
    const Term dictionary = context.process().dictionary;
    const Term value = dictionary.is_nil() ? Term::none() : map::get(dictionary, args[0]);
    return value.is_value() ? value : "undefined"_atom;
}

Result put_entry(Context& context, Args args) {
    const Result previous = get_entry(context, args);
    Term& dictionary = context.process().dictionary;
    if (dictionary.is_nil()) dictionary = map::empty(context.heap());
    dictionary = map::put(context.heap(), dictionary, args[0], args[1]);
    return previous;
}

Result erase_entry(Context& context, Args args) {
    const Result previous = get_entry(context, args);
    Term& dictionary = context.process().dictionary;
    if (!dictionary.is_nil()) dictionary = map::remove(context.heap(), dictionary, args[0]);
    return previous;
}

Result get_entries(Context& context, Args /*args*/) { return dictionary_pairs(context); }

Result erase_entries(Context& context, Args /*args*/) {
    const Term pairs = dictionary_pairs(context);
    context.process().dictionary = Term::nil();
    return pairs;
}

Result all_keys(Context& context, Args /*args*/) {
    return gather(context, [](const map::Entry& entry) { return entry.key; });
}

Result keys_of(Context& context, Args args) {
    return gather(context, [args](const map::Entry& entry) {
        return same(entry.value, args[0]) ? entry.key : Term::none();
    });
}

using enum NativeKind;
constexpr auto dictionary_natives = std::to_array<Native>({
    {"erlang", "put", 2, effect, repeatable<put_entry>,
     "Sets a key in the process dictionary; gives the value that it had, or `undefined`."},
    {"erlang", "get", 1, guard, get_entry,
     "The value of a key in the process dictionary, or `undefined`."},
    {"erlang", "get", 0, effect, repeatable<get_entries>,
     "The process dictionary, as a list of pairs."},
    {"erlang", "erase", 1, effect, repeatable<erase_entry>, "As `get/1`, and removes the key."},
    {"erlang", "erase", 0, effect, repeatable<erase_entries>,
     "As `get/0`, and empties the dictionary."},
    {"erlang", "get_keys", 0, effect, repeatable<all_keys>, "The keys of the process dictionary."},
    {"erlang", "get_keys", 1, effect, repeatable<keys_of>,
     "The keys of the process dictionary with a value."},
});

}  // namespace

Term dictionary_pairs(Context& context) {
    return gather(context, [&context](const map::Entry& entry) {
        return context.heap().tuple({entry.key, entry.value});
    });
}

Table dictionary_table() { return dictionary_natives; }

}  // namespace joist::natives
