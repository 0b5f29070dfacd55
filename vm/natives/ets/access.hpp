// How the natives of the module `ets` reach a table. For the thread that owns the context.
#pragma once

#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"
#include "vm/native_api/restartable.hpp"
#include "vm/store/shared_state.hpp"

namespace joist::natives {

enum class Right : bool { read, write };

// Null if there is none.
inline ets::Table* find_table(RestartableContext& context, Term name) {
    return context.shared().tables.find(name, context.table_cache());
}

inline std::size_t objects_in_table(Context& context, Args args) {
    ets::Table* table = find_table(context, args[0]);
    return table != nullptr ? 8 * table->totals().objects : 0;
}

// Gives what `use` makes of the table, or raises if the caller has no such right to one so named.
Result with_table(RestartableContext& context, Term name, Right right, auto use) {
    ets::Table* table = find_table(context, name);
    if (table == nullptr) {
        return context.badarg(name.is_atom() || name.is_reference() ? "id"_atom : "type"_atom);
    }
    const auto needed = right == Right::read ? ets::Access::others_read : ets::Access::others_write;
    if (table->access.load() < needed && table->owner.load() != context.caller().pid) {
        return context.badarg("access"_atom);
    }
    return use(*table);
}

// A native whose first argument names a table.
template <Right right, auto body, class AnyContext = Context>
Result on_table(AnyContext& context, Args args) {
    try {
        return with_table(context, args[0], right,
                          [&](ets::Table& table) { return body(context, table, args); });
    } catch (const ets::Contended&) {
        return Context::retry();
    }
}

// Likewise, for one that is restartable.
template <Right right, Result (*body)(RestartableContext&, ets::Table&, Args)>
constexpr NativeBody restartable_on_table = restartable<on_table<right, body, RestartableContext>>;

// Copies of the objects of one key, oldest first.
inline Term objects_as_list(RestartableContext& context, const ets::Object* newest) {
    Term list = Term::nil();
    for (const ets::Object* object = newest; object != nullptr; object = object->older) {
        context.charge(object->tuple.words);
        list = context.heap().cons(object->tuple.copy_to(context.heap()), list);
    }
    return list;
}

inline Term copy_out(RestartableContext& context, Term part) {
    return copy_term(context.heap(), context.copier(), part);
}

constexpr Term end_of_table = "$end_of_table"_atom;

}  // namespace joist::natives
