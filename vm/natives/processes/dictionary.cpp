#include "vm/natives/processes/dictionary.hpp"

#include "vm/native_api/restartable.hpp"
#include "vm/natives/groups.hpp"
#include "vm/proc/process.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/map.hpp"

namespace joist::natives {
namespace {

// A list of what `item` makes of each entry, where that is a value.
Term gather(RestartableContext& context, auto item) {
    const Term dictionary = context.caller().dictionary;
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

void set_dictionary(const Committed& context, Term dictionary) {
    context->process().dictionary = dictionary;
}

Term value_of_key(const RestartableContext& context, Term key) {
    const Term dictionary = context.caller().dictionary;
    const Term value = dictionary.is_nil() ? Term::none() : map::get(dictionary, key);
    return value.is_value() ? value : "undefined"_atom;
}

Result get_entry(Context& context, Args args) { return value_of_key(context, args[0]); }

Result put_entry(RestartableContext& context, Args args) {
    const Term previous = value_of_key(context, args[0]);
    Term dictionary = context.caller().dictionary;
    if (dictionary.is_nil()) dictionary = map::empty(context.heap());
    dictionary = map::put(context.heap(), dictionary, args[0], args[1]);
    set_dictionary(context.commit(), dictionary);
    return previous;
}

Result erase_entry(RestartableContext& context, Args args) {
    const Term previous = value_of_key(context, args[0]);
    Term dictionary = context.caller().dictionary;
    if (!dictionary.is_nil()) dictionary = map::remove(context.heap(), dictionary, args[0]);
    set_dictionary(context.commit(), dictionary);
    return previous;
}

Result get_entries(RestartableContext& context, Args /*args*/) { return dictionary_pairs(context); }

Result erase_entries(RestartableContext& context, Args /*args*/) {
    const Term pairs = dictionary_pairs(context);
    set_dictionary(context.commit(), Term::nil());
    return pairs;
}

Result all_keys(RestartableContext& context, Args /*args*/) {
    return gather(context, [](const map::Entry& entry) { return entry.key; });
}

Result keys_of(RestartableContext& context, Args args) {
    return gather(context, [args](const map::Entry& entry) {
        return same(entry.value, args[0]) ? entry.key : Term::none();
    });
}

using enum NativeKind;
constexpr auto dictionary_natives = std::to_array<Native>({
    {"erlang:put(Key, Value) -> Previous | undefined", effect, restartable<put_entry>,
     "Sets `Key` in the process dictionary, and returns the value that it had."},
    {"erlang:get(Key) -> Value | undefined", guard, get_entry,
     "Returns the value of `Key` in the process dictionary."},
    {"erlang:get() -> [{Key, Value}]", effect, restartable<get_entries>,
     "Lists the whole process dictionary."},
    {"erlang:erase(Key) -> Value | undefined", effect, restartable<erase_entry>,
     "Removes `Key` from the process dictionary, and returns the value that it had."},
    {"erlang:erase() -> [{Key, Value}]", effect, restartable<erase_entries>,
     "Empties the process dictionary, and returns what it held."},
    {"erlang:get_keys() -> Keys", effect, restartable<all_keys>,
     "Lists the keys of the process dictionary."},
    {"erlang:get_keys(Value) -> Keys", effect, restartable<keys_of>,
     "Lists the keys of the process dictionary that have exactly `Value`."},
});

}  // namespace

Term dictionary_pairs(RestartableContext& context) {
    return gather(context, [&context](const map::Entry& entry) {
        return context.heap().tuple({entry.key, entry.value});
    });
}

NativeGroup groups::dictionary() { return {"The process dictionary", dictionary_natives}; }

}  // namespace joist::natives
