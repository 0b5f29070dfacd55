// Reading, writing and stepping through ETS tables by key.
#include "vm/natives/ets/access.hpp"
#include "vm/natives/groups.hpp"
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
Result insert(RestartableContext& context, ets::Table& table, Args args) {
    Copier& copier = context.copier();
    if (table.can_hold(args[1])) [[likely]] {
        Object::Owner object = table.make_object(copier, args[1]);
        context.charge(object->words());
        ets::Stripe& stripe = table.stripe_of(object->key);
        const std::lock_guard lock(stripe);
        if (!replaces && stripe.find(object->key) != nullptr) return "false"_atom;
        effort::expect(stripe.steps_to_store(object->key));
        object = table.insert(context.commit(), stripe, std::move(object));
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

Result lookup(RestartableContext& context, ets::Table& table, Args args) {
    return with_key(table, args[1], [&](ets::Stripe& stripe, const ets::Key& key) {
        return objects_as_list(context, stripe.find(key));
    });
}

Result member(RestartableContext& /*context*/, ets::Table& table, Args args) {
    return with_key(table, args[1], [](ets::Stripe& stripe, const ets::Key& key) {
        return make_boolean(stripe.find(key) != nullptr);
    });
}

template <bool has_default>
Result lookup_element(RestartableContext& context, ets::Table& table, Args args) {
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

Result remove(RestartableContext& /*context*/, ets::Table& table, Args args) {
    with_key(table, args[1],
             [](ets::Stripe& stripe, const ets::Key& key) { return stripe.remove(key); });
    return "true"_atom;
}

Result take(RestartableContext& context, ets::Table& table, Args args) {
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
                 stripe.change_each(context.commit(), key, [&](Object::Owner& object) {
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

Term first_past(RestartableContext& context, ets::Table& table, const ets::Key* after,
                Direction direction, bool with_objects) {
    Term found = end_of_table;
    table.traverse(after, direction, [&](ets::Stripe&, const Object& object) {
        found = copy_out(context, object.key.term);
        if (with_objects) found = context.heap().tuple({found, objects_as_list(context, &object)});
        return false;
    });
    return found;
}

template <Direction direction, bool with_objects>
Result first(RestartableContext& context, ets::Table& table, Args /*args*/) {
    return first_past(context, table, nullptr, direction, with_objects);
}

template <Direction direction, bool with_objects>
Result next(RestartableContext& context, ets::Table& table, Args args) {
    const bool is_allowed = table.is_ordered() ||
                            member(context, table, args).value() == "true"_atom ||
                            context.shared().tables.is_fixed(table);
    const ets::Key key = table.key(args[1]);
    return is_allowed ? first_past(context, table, &key, direction, with_objects)
                      : context.badarg();
}

Result slot(RestartableContext& context, ets::Table& table, Args args) {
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
    {"ets:insert(Table, Objects) -> true", effect, restartable_on_table<write, insert<true>>,
     "Inserts a tuple, or a list of tuples atomically. In a set, each replaces the object with "
     "its key.",
     insert_work},
    {"ets:insert_new(Table, Objects) -> Boolean", effect,
     restartable_on_table<write, insert<false>>,
     "Inserts a tuple or a list of tuples, unless any of their keys is in the table already.",
     insert_work},
    {"ets:lookup(Table, Key) -> Objects", effect, restartable_on_table<read, lookup>,
     "Lists the objects with `Key`."},
    {"ets:member(Table, Key) -> Boolean", effect, restartable_on_table<read, member>,
     "Tells whether the table has an object with `Key`."},
    {"ets:lookup_element(Table, Key, Position) -> Element", effect,
     restartable_on_table<read, lookup_element<false>>,
     "Returns one element of the object with `Key`, or in a bag a list with that of each. Raises "
     "`badarg` if the key is missing."},
    {"ets:lookup_element(Table, Key, Position, Default) -> Element", effect,
     restartable_on_table<read, lookup_element<true>>,
     "Returns one element of the object with `Key`, or `Default` if the key is missing."},
    {"ets:delete(Table, Key) -> true", effect, restartable_on_table<write, remove>,
     "Removes the objects with `Key`."},
    {"ets:take(Table, Key) -> Objects", effect, restartable_on_table<write, take>,
     "Removes the objects with `Key`, and returns them."},
    {"ets:delete_object(Table, Object) -> true", effect, on_table<write, remove_object>,
     "Removes exactly `Object`, and leaves other objects with its key."},
    {"ets:delete_all_objects(Table) -> true", effect, on_table<write, remove_all>,
     "Empties the table atomically.", objects_in_table},
    {"ets:first(Table) -> Key | '$end_of_table'", effect,
     restartable_on_table<read, first<forwards, false>>,
     "Returns the first key in the table's order."},
    {"ets:last(Table) -> Key | '$end_of_table'", effect,
     restartable_on_table<read, first<backwards, false>>,
     "Returns the last key of an `ordered_set`, and the first key of any other table."},
    {"ets:next(Table, Key) -> Next | '$end_of_table'", effect,
     restartable_on_table<read, next<forwards, false>>,
     "Returns the key after `Key`, which must be present unless the table is ordered or fixed."},
    {"ets:prev(Table, Key) -> Previous | '$end_of_table'", effect,
     restartable_on_table<read, next<backwards, false>>,
     "Returns the key before `Key` in an `ordered_set`, and the key after it in any other table."},
    {"ets:first_lookup(Table) -> {Key, Objects} | '$end_of_table'", effect,
     restartable_on_table<read, first<forwards, true>>,
     "Returns the first key in the table's order, with its objects."},
    {"ets:last_lookup(Table) -> {Key, Objects} | '$end_of_table'", effect,
     restartable_on_table<read, first<backwards, true>>,
     "Returns the last key of an `ordered_set`, or the first of any other table, with its "
     "objects."},
    {"ets:next_lookup(Table, Key) -> {Next, Objects} | '$end_of_table'", effect,
     restartable_on_table<read, next<forwards, true>>,
     "Returns the key after `Key`, with its objects."},
    {"ets:prev_lookup(Table, Key) -> {Previous, Objects} | '$end_of_table'", effect,
     restartable_on_table<read, next<backwards, true>>,
     "Returns the key before `Key` in an `ordered_set`, or else the key after it, with its "
     "objects."},
    {"ets:slot(Table, Index) -> Objects | '$end_of_table'", effect,
     restartable_on_table<read, slot>,
     "Returns the objects of the key at `Index`, counted from 0. Each call counts from the start."},
});

}  // namespace

NativeGroup groups::ets_objects() { return {"Tables", ets_objects_natives}; }

}  // namespace joist::natives
