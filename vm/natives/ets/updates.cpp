// Changing elements of an ETS object in one step.
#include "vm/natives/ets/access.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/number.hpp"

namespace joist::natives {
namespace {

// An object that is being changed, while its stripe is locked. The new version shares the parts of
// the old one until it is stored.
class Update {
public:
    // `initial` is the object to start from if the key is missing, or none().
    Update(RestartableContext& context, ets::Table& table, Term key, Term initial)
        : context_(context),
          table_(table),
          key_(table.key(key)),
          stripe_(table.stripe_of(key_)),
          lock_(stripe_),
          stored_(stripe_.find(key_)) {
        const Term start = stored_ != nullptr ? stored_->view() : initial;
        if (!start.is_value()) return;
        draft_ = context.heap().tuple(start.fields());
        if (stored_ == nullptr) draft_.fields()[table.options.key_index] = key;
        is_in_place_ = stored_ != nullptr && start.is_on_heap();
    }

    bool exists() const { return draft_.is_value(); }

    // Null, with the cause set, unless the position is that of an element other than the key.
    Term* element(Term position) {
        if (!position.is_size() || position.size_value() - 1 >= draft_.arity())
            return refuse("position"_atom);
        if (position.size_value() - 1 == table_.options.key_index) return refuse("keypos"_atom);
        return &draft_.fields()[position.size_value() - 1];
    }
    void set(Term& element, Term value) {
        is_in_place_ &= element.is_immediate() && value.is_immediate();
        element = value;
    }
    std::nullptr_t refuse(Term cause) {
        cause_ = cause;
        return nullptr;
    }
    Result refusal() const { return context_.badarg(cause_); }

    void store() {
        context_.charge(draft_.arity());
        if (is_in_place_) {
            const effort::Commit commit;
            std::ranges::copy(draft_.fields(), stored_->view().fields().begin());
        } else {
            ets::Object::Owner object = table_.make_object(context_.copier(), draft_);
            effort::expect(stripe_.steps_to_store(key_));
            stripe_.replace(context_.commit(), std::move(object));
        }
    }

private:
    RestartableContext& context_;
    ets::Table& table_;
    ets::Key key_;
    ets::Stripe& stripe_;
    std::lock_guard<ets::Stripe> lock_;
    ets::Object* stored_;
    Term draft_ = Term::none();
    Term cause_ = Term::none();
    bool is_in_place_ = false;
};

// The new value, or none().
Term count(RestartableContext& context, Update& update, Term position,
           std::span<const Term> operation) {
    if (!std::ranges::all_of(operation, &Term::is_integer)) return Term::none();
    Term* counter = update.element(position);
    if (counter != nullptr && !counter->is_integer()) counter = update.refuse("not_integer"_atom);
    if (counter == nullptr) return Term::none();
    Term value = number::add(context.heap(), *counter, operation[0]);
    if (!value.is_value()) return Term::none();
    if (operation.size() == 3) {
        const bool rises = std::is_gteq(compare(operation[0], Term::small(0)));
        const std::weak_ordering order = compare(value, operation[1]);
        if (rises ? std::is_gt(order) : std::is_lt(order)) value = operation[2];
    }
    update.set(*counter, value);
    return copy_out(context, value);
}

template <bool has_default>
Result update_counter(RestartableContext& context, ets::Table& table, Args args) {
    if (table.is_bag()) return context.badarg("table_type"_atom);
    if (has_default && !table.can_hold(args[3])) return context.badarg();
    Update update(context, table, args[1], has_default ? args[3] : Term::none());
    if (!update.exists()) return context.badarg("badkey"_atom);
    const auto apply = [&](Term operation) {
        const bool is_valid = operation.is_tuple(2) || operation.is_tuple(4);
        return is_valid ? count(context, update, operation[0], operation.fields().subspan(1))
                        : Term::none();
    };
    Term result = Term::none();
    if (args[2].is_list()) {
        ListBuilder values(context.heap());
        const bool is_done = each_of(args[2], [&](Term operation) {
            const Term value = apply(operation);
            if (value.is_value()) values.add(value);
            return value.is_value();
        });
        if (is_done) result = values.finish();
    } else if (args[2].is_tuple()) {
        result = apply(args[2]);
    } else {
        result =
            count(context, update, Term::from_size(table.options.key_index + 2), {&args[2], 1});
    }
    if (!result.is_value()) return update.refusal();
    update.store();
    return result;
}

template <bool has_default>
Result update_element(RestartableContext& context, ets::Table& table, Args args) {
    if (table.is_bag()) return context.badarg("table_type"_atom);
    if (has_default && !table.can_hold(args[3])) return context.badarg();
    Update update(context, table, args[1], has_default ? args[3] : Term::none());
    if (!update.exists()) return "false"_atom;
    const auto apply = [&update](Term change) {
        Term* element = change.is_tuple(2) ? update.element(change[0]) : nullptr;
        if (element != nullptr) update.set(*element, change[1]);
        return element != nullptr;
    };
    if (!(args[2].is_tuple() ? apply(args[2]) : each_of(args[2], apply))) return update.refusal();
    update.store();
    return "true"_atom;
}

using enum NativeKind;
using enum Right;
constexpr auto ets_updates_natives = std::to_array<Native>({
    {"ets:update_counter(Table, Key, Operations) -> Value | Values", effect,
     restartable_on_table<write, update_counter<false>>,
     "Adds atomically to integers in the object with `Key`, and returns their new values. It "
     "takes an increment, `{Position, Increment}`, `{Position, Increment, Threshold, Reset}` or a "
     "list of such tuples."},
    {"ets:update_counter(Table, Key, Operations, Default) -> Value | Values", effect,
     restartable_on_table<write, update_counter<true>>,
     "Adds atomically to integers in the object with `Key`, starting from the object `Default` if "
     "the key is missing, and returns their new values."},
    {"ets:update_element(Table, Key, Changes) -> Boolean", effect,
     restartable_on_table<write, update_element<false>>,
     "Applies a `{Position, Value}`, or a list of them, to the object with `Key`. Returns `false` "
     "if the key is missing."},
    {"ets:update_element(Table, Key, Changes, Default) -> true", effect,
     restartable_on_table<write, update_element<true>>,
     "Applies a `{Position, Value}`, or a list of them, to the object with `Key`, starting from "
     "the object `Default` if the key is missing."},
});

}  // namespace

NativeGroup groups::ets_updates() { return {"Tables", ets_updates_natives}; }

}  // namespace joist::natives
