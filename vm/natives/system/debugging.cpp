// The module `erts_debug`, as far as it means anything on Joist.
#include "vm/heap/stored_term.hpp"
#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"
#include "vm/natives/groups.hpp"
#include "vm/natives/processes/process_info.hpp"
#include "vm/term/hash.hpp"

namespace joist::natives {
namespace {

Result flat_size(Context& context, Args args) {
    const StoredTerm copy(context.host().copier(), args[0]);
    return Term::from_size(copy.words());
}

Result is_same_word(Context& /*context*/, Args args) { return make_boolean(args[0] == args[1]); }

std::size_t reductions_left(const Context& context) {
    return context.steps_left() / Context::steps_per_reduction;
}

Result get_state(Context& context, Args args) {
    if (args[0] == "available_internal_state"_atom) return "true"_atom;
    if (args[0] == "reds_left"_atom) return Term::from_size(reductions_left(context));
    if (args[0] == "process_info_args"_atom) return process_info_items(context.heap());
    if (!args[0].is_tuple(2)) return context.badarg();
    const Term subject = args[0][1];
    if (args[0][0] == "internal_hash"_atom) return Term::from_size(hash(subject) >> 32);
    if (args[0][0] != "process_status"_atom || !subject.is_pid()) return context.badarg();
    if (!context.host().processes().has_process(Pid(subject))) return "undefined"_atom;
    const ProcessState state = context.host().processes().settled_state_of(Pid(subject));
    return state == ProcessState::free ? "runnable"_atom
                                       : state_names[static_cast<std::size_t>(state)];
}

Result set_state(Context& context, Args args) {
    if (args[0] == "available_internal_state"_atom) return "true"_atom;
    if (args[0] != "reds_left"_atom) return "notsup"_atom;
    if (!args[1].is_size()) return context.badarg();
    const std::size_t left = reductions_left(context);
    context.charge((left - std::min(left, args[1].size_value())) * Context::steps_per_reduction);
    return "true"_atom;
}

using enum NativeKind;
constexpr auto debugging_natives = std::to_array<Native>({
    {"erts_debug:flat_size(Term) -> Words", effect, flat_size,
     "Counts the words that `Term` would take in a message. Literals take none."},
    {"erts_debug:same(Term1, Term2) -> Boolean", effect, is_same_word,
     "Tells whether two terms are the same object in memory."},
    {"erts_debug:get_internal_state(Item) -> Value", effect, get_state,
     "Reads `reds_left`, `process_info_args`, `{process_status, Pid}` or `{internal_hash, Term}`. "
     "BEAM's other items raise `badarg`."},
    {"erts_debug:set_internal_state(Item, Value) -> true | notsup", effect, set_state,
     "With `reds_left`, shortens the time slice to `Value` reductions. BEAM's other items return "
     "`notsup`."},
});

}  // namespace

NativeGroup groups::debugging() { return {"The system", debugging_natives}; }

}  // namespace joist::natives
