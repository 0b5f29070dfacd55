// The module persistent_term.
#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"
#include "vm/native_api/permanent_memory.hpp"
#include "vm/native_api/restartable.hpp"
#include "vm/natives/groups.hpp"
#include "vm/store/shared_state.hpp"
#include "vm/term/map.hpp"

namespace joist::natives {
namespace {

const PersistentTerms& terms(const RestartableContext& context) {
    return context.shared().persistent_terms;
}
PersistentTerms& terms_to_change(const Committed& context) {
    return context->worker().shared().persistent_terms;
}

Result get_term(RestartableContext& context, Args args) {
    return context.checked(terms(context).get(args[0]));
}

Result get_term_or(RestartableContext& context, Args args) {
    const Term value = terms(context).get(args[0]);
    return value.is_value() ? value : args[1];
}

Result get_all(RestartableContext& context, Args /*args*/) {
    return terms(context).all(context.heap());
}

// For a native that may retire a value.
template <NativeBody body>
Result retiring(Context& context, Args args) {
    const RetiredLiterals& retired = context.worker().shared().retired_literals;
    if (retired.is_backed_up) return Context::retry();
    const Result result = body(context, args);
    // A sweep can begin only between slices.
    if (retired.wants_sweep()) context.charge(context.steps_left());
    return result;
}

template <bool replaces>
Result store_term(RestartableContext& context, Args args) {
    const Term present = terms(context).get(args[0]);
    if (present.is_value() && same(present, args[1])) return "ok"_atom;
    PersistentTerms::Entry entry(context.copier(), args[0], args[1]);
    const bool is_stored = terms_to_change(context.commit()).put(std::move(entry), replaces);
    return is_stored ? Result("ok"_atom) : context.badarg();
}

template <bool replaces>
Result put_term(Context& context, Args args) {
    if (!may_add_permanent_memory(context)) return context.error("system_limit"_atom);
    return restartable<store_term<replaces>>(context, args);
}

// The search comes first, since a long key makes it long.
Result erase(RestartableContext& context, Args args) {
    return make_boolean(terms(context).get(args[0]).is_value() &&
                        terms_to_change(context.commit()).erase(args[0]));
}

Result info(Context& context, Args /*args*/) {
    const std::size_t count = terms(context).count();
    const std::size_t bytes = terms(context).bytes();
    return map::from_entries(context.heap(),
                             std::to_array<map::Entry>({{"count"_atom, Term::from_size(count)},
                                                        {"memory"_atom, Term::from_size(bytes)}}));
}

using enum NativeKind;
constexpr auto persistent_term_natives = std::to_array<Native>({
    {"persistent_term:get() -> [{Key, Value}]", effect, restartable<get_all>,
     "Lists every persistent term."},
    {"persistent_term:get(Key) -> Value", effect, restartable<get_term>,
     "Returns the value of `Key` without copying it, or raises `badarg` if it is missing."},
    {"persistent_term:get(Key, Default) -> Value", effect, restartable<get_term_or>,
     "Returns the value of `Key` without copying it, or `Default` if it is missing."},
    {"persistent_term:put(Key, Value) -> ok", effect, retiring<put_term<true>>,
     "Stores `Value` under `Key`, for every process to read."},
    {"persistent_term:put_new(Key, Value) -> ok", effect, retiring<put_term<false>>,
     "Stores `Value` under `Key`, or raises `badarg` if the key has another value already."},
    {"persistent_term:erase(Key) -> Boolean", effect, retiring<restartable<erase>>,
     "Removes `Key`, and tells whether it was there."},
    {"persistent_term:info() -> Map", effect, info,
     "Returns the `count` of persistent terms, and their `memory` in bytes."},
});

}  // namespace

NativeGroup groups::persistent_term() { return {"Shared storage", persistent_term_natives}; }

}  // namespace joist::natives
