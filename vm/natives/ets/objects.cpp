// Reading, writing and stepping through ETS tables by key.
#include "vm/natives/catalogue.hpp"
#include "vm/natives/ets/access.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

using ets::Direction;
using ets::Object;

// Gives what `use` makes of the key's stripe, while that is locked.
auto with_key(ets::Table& table, Term term, auto use) {
    const ets::Key key = table.key(term);
    ets::Stripe& stripe = table.stripe_of(key);
    const std::lock_guard lock(stripe);
    return use(stripe, key);
}

template <bool replaces>
Result insert(Context& context, ets::Table& table, Args args) {
    Copier& copier = context.worker().copier();
    if (table.can_hold(args[1])) [[likely]] {
        Object::Owner object = table.make_object(copier, args[1]);
        context.charge(object->words());
        ets::Stripe& stripe = table.stripe_of(object->key);
        const std::lock_guard lock(stripe);
        if (!replaces && stripe.find(object->key) != nullptr) return "false"_atom;
        effort::expect(stripe.steps_to_store(object->key));
        effort::commit();
        object = table.insert(stripe, std::move(object));
        return "true"_atom;
    }
    std::vector<Object::Owner> objects;
    effort::AllocationTally memory;
    const bool is_valid = each_of(args[1], [&](Term tuple) {
        if (!table.can_hold(tuple)) return false;
        const std::size_t words = objects.emplace_back(table.make_object(copier, tuple))->words();
        context.charge(words);
        memory.add(words * sizeof(Term));
        return true;
    });
    if (!is_valid) return context.badarg();
    return make_boolean(table.insert_all(std::move(objects), replaces));
}

Result lookup(Context& context, ets::Table& table, Args args) {
    return with_key(table, args[1], [&](ets::Stripe& stripe, const ets::Key& key) {
        return objects_as_list(context, stripe.find(key));
    });
}

Result member(Context& /*context*/, ets::Table& table, Args args) {
    return with_key(table, args[1], [](ets::Stripe& stripe, const ets::Key& key) {
        return make_boolean(stripe.find(key) != nullptr);
    });
}

template <bool has_default>
Result lookup_element(Context& context, ets::Table& table, Args args) {
    if (!args[2].is_size() || args[2] == Term::small(0)) return context.badarg();
    const std::size_t index = args[2].size_value() - 1;
    return with_key(table, args[1], [&](ets::Stripe& stripe, const ets::Key& key) -> Result {
        const Object* object = stripe.find(key);
        if (object == nullptr) return has_default ? args[3] : context.badarg("badkey"_atom);
        Term list = Term::nil();
        for (; object != nullptr; object = object->older) {
            if (index >= object->view().arity()) return context.badarg();
            const Term element = copy_out(context, object->view()[index]);
            if (!table.is_bag()) return element;
            list = context.heap().cons(element, list);
        }
        return list;
    });
}

Result remove(Context& /*context*/, ets::Table& table, Args args) {
    with_key(table, args[1],
             [](ets::Stripe& stripe, const ets::Key& key) { return stripe.remove(key); });
    return "true"_atom;
}

Result take(Context& context, ets::Table& table, Args args) {
    Object::Owner removed;
    return with_key(table, args[1], [&](ets::Stripe& stripe, const ets::Key& key) {
        const Term objects = objects_as_list(context, stripe.find(key));
        removed = stripe.remove(key);
        return objects;
    });
}

Result remove_object(Context& context, ets::Table& table, Args args) {
    if (!table.can_hold(args[1])) return context.badarg();
    with_key(table, args[1][table.options.key_index],
             [&](ets::Stripe& stripe, const ets::Key& key) {
                 stripe.change_each(key, [&](Object::Owner& object) {
                     if (same(object->view(), args[1])) object.reset();
                 });
             });
    return "true"_atom;
}

Result remove_all(Context& context, ets::Table& table, Args /*args*/) {
    context.charge(table.totals().objects);
    table.clear<ets::Stripe>();
    return "true"_atom;
}

Term first_past(Context& context, ets::Table& table, const ets::Key* after, Direction direction,
                bool with_objects) {
    Term found = end_of_table;
    table.traverse(after, direction, [&](ets::Stripe&, const Object& object) {
        found = copy_out(context, object.key.term);
        if (with_objects) found = context.heap().tuple({found, objects_as_list(context, &object)});
        return false;
    });
    return found;
}

template <Direction direction, bool with_objects>
Result first(Context& context, ets::Table& table, Args /*args*/) {
    return first_past(context, table, nullptr, direction, with_objects);
}

template <Direction direction, bool with_objects>
Result next(Context& context, ets::Table& table, Args args) {
    bool is_allowed = table.is_ordered() || member(context, table, args).value() == "true"_atom;
    if (!is_allowed) {
        context.worker().shared().tables.with_particulars(
            table,
            [&](ets::Particulars& particulars) { is_allowed = !particulars.fixations.empty(); });
    }
    const ets::Key key = table.key(args[1]);
    return is_allowed ? first_past(context, table, &key, direction, with_objects)
                      : context.badarg();
}

Result slot(Context& context, ets::Table& table, Args args) {
    if (!args[1].is_size()) return context.badarg();
    std::size_t left = args[1].size_value();
    effort::expect(8 * std::min(left, table.totals().objects));
    Term found = Term::none();
    table.traverse(nullptr, Direction::forwards, [&](ets::Stripe&, const Object& object) {
        if (left-- == 0) found = objects_as_list(context, &object);
        return !found.is_value();
    });
    context.charge(args[1].size_value() - left);
    return context.checked(left == 0 && !found.is_value() ? end_of_table : found);
}

std::size_t insert_work(Context& /*context*/, Args args) {
    return args[1].is_cons() ? 32 * work::top_size(args[1]) : 0;
}

using enum NativeKind;
using enum Right;
using enum Direction;
constexpr auto ets_objects_natives = std::to_array<Native>({
    {"ets", "insert", 2, effect, repeatably_on_table<write, insert<true>>,
     "Adds a tuple, or a list of them all at once.", insert_work},
    {"ets", "insert_new", 2, effect, repeatably_on_table<write, insert<false>>,
     "As `insert/2`, but gives `false` and adds nothing if a key is there.", insert_work},
    {"ets", "lookup", 2, effect, repeatably_on_table<read, lookup>, "The objects of a key."},
    {"ets", "member", 2, effect, repeatably_on_table<read, member>, "Whether a key is there."},
    {"ets", "lookup_element", 3, effect, repeatably_on_table<read, lookup_element<false>>,
     "One element of the object of a key; in a bag, a list."},
    {"ets", "lookup_element", 4, effect, repeatably_on_table<read, lookup_element<true>>,
     "As `lookup_element/3`, with a value for a missing key."},
    {"ets", "delete", 2, effect, repeatably_on_table<write, remove>,
     "Removes the objects of a key."},
    {"ets", "take", 2, effect, repeatably_on_table<write, take>,
     "Removes the objects of a key, and gives them."},
    {"ets", "delete_object", 2, effect, on_table<write, remove_object>,
     "Removes just that object."},
    {"ets", "delete_all_objects", 1, effect, on_table<write, remove_all>,
     "Empties a table at once.", objects_in_table},
    {"ets", "first", 1, effect, repeatably_on_table<read, first<forwards, false>>,
     "The first key, or `'$end_of_table'`."},
    {"ets", "last", 1, effect, repeatably_on_table<read, first<backwards, false>>,
     "The last key of an ordered table; otherwise as `first/1`."},
    {"ets", "next", 2, effect, repeatably_on_table<read, next<forwards, false>>,
     "The key after a key."},
    {"ets", "prev", 2, effect, repeatably_on_table<read, next<backwards, false>>,
     "The key before a key of an ordered table; otherwise as `next/2`."},
    {"ets", "first_lookup", 1, effect, repeatably_on_table<read, first<forwards, true>>,
     "As `first/1`, but gives `{Key, Objects}`."},
    {"ets", "last_lookup", 1, effect, repeatably_on_table<read, first<backwards, true>>,
     "As `last/1`, but gives `{Key, Objects}`."},
    {"ets", "next_lookup", 2, effect, repeatably_on_table<read, next<forwards, true>>,
     "As `next/2`, but gives `{Key, Objects}`."},
    {"ets", "prev_lookup", 2, effect, repeatably_on_table<read, next<backwards, true>>,
     "As `prev/2`, but gives `{Key, Objects}`."},
    {"ets", "slot", 2, effect, repeatably_on_table<read, slot>,
     "The objects of the key at a position from 0. It counts from the start each time."},
});

}  // namespace

Table ets_objects_table() { return ets_objects_natives; }

}  // namespace joist::natives
