// Searching ETS tables with patterns and match specifications.
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/core_natives.hpp"
#include "vm/natives/ets/search.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

using ets::MatchProgram;
using ets_search::Job;
using ets_search::job_of;
using ets_search::SearchPass;
using ets_search::steps_in_stretch;
using enum ets_search::Field;

// `state` is new, and may still be changed.
Term conclude(RestartableContext& context, Term state) {
    const Job job = job_of(state);
    Term& found = state.fields()[found_field];
    if (job >= Job::count) return job == Job::remove_quietly ? "true"_atom : found;

    Arena& heap = context.heap();
    const std::size_t limit = state[limit_field].size_value();
    const std::size_t count = proper_length(found).value_or(0);
    context.charge(count);
    ListBuilder surplus(heap);
    for (std::size_t left = count; limit != 0 && left > limit; --left, found = found.tail())
        surplus.add(found.head());
    Term results = Term::nil();
    for (; found.is_cons(); found = found.tail()) results = heap.cons(found.head(), results);
    found = surplus.finish();
    if (limit == 0) return results;
    if (results.is_nil()) return end_of_table;
    const bool is_over = found.is_nil() && state[place_field] == "done"_atom;
    return heap.tuple({results, is_over ? end_of_table : state});
}

Result go_on(Context& context, Args args);

Result run_stretch(RestartableContext& context, Args args) {
    const Term state = args[0];
    const Job job = job_of(state);
    return with_table(
        context, state[table_field], job > Job::count ? Right::write : Right::read,
        [&](ets::Table& table) -> Result {
            std::optional<MatchProgram> program =
                MatchProgram::compile(state[specification_field], core_natives());
            if (!program) return context.badarg();
            if (job == Job::replace) {
                if (table.options.type == ets::Type::bag) return context.badarg("table_type"_atom);
                if (!program->keeps_key(table.options.key_index)) return context.badarg();
            }
            SearchPass pass(context, table, *program, state);
            try {
                const Term next = pass.run();
                // A dirty thread keeps trying a lock. Going back would let a reader
                // on the same scheduler have it again each time.
                if (pass.has_met_long_change() || (pass.has_met_held_lock() && !context.has_host()))
                    return context.offload(go_on, {next});
                return pass.has_enough() ? conclude(context, next) : context.resume(go_on, {next});
            } catch (const ets::Contended&) {
                context.charge(steps_in_stretch(context));
                return context.resume(go_on, {state});
            }
        });
}

// A search that changes objects takes many commits, and so is not restartable between them. Its
// process may still be killed for memory before each.
Result go_on(Context& context, Args args) {
    if (job_of(args[0]) <= Job::count) return restartable<run_stretch>(context, args);
    const effort::Killable killable(context);
    return run_stretch(context, args);
}

Result begin(Context& context, Term table, Term specification, Job job, Term limit) {
    const Term state = context.heap().tuple(
        {table, specification, Term::from_size(static_cast<std::size_t>(job)), limit, "start"_atom,
         job >= Job::count ? Term::small(0) : Term::nil()});
    return go_on(context, &state);
}

// What a native's second argument is.
enum class Given : std::uint8_t {
    specification,
    bindings_pattern,
    object_pattern,
    removal_pattern
};

Term specification_of(Arena& heap, Term pattern, Term result) {
    return heap.list({heap.tuple({pattern, Term::nil(), heap.list({result})})});
}

template <Given given, Job job, bool has_limit = false>
Result search(Context& context, Args args) {
    if (has_limit && (!args[2].is_size() || args[2] == Term::small(0))) return context.badarg();
    constexpr Term result = given == Given::bindings_pattern ? "$$"_atom
                            : given == Given::object_pattern ? "$_"_atom
                                                             : "true"_atom;
    const Term specification =
        given == Given::specification ? args[1] : specification_of(context.heap(), args[1], result);
    return begin(context, args[0], specification, job, has_limit ? args[2] : Term::small(0));
}

Result list_all(Context& context, Args args) {
    return begin(context, args[0], specification_of(context.heap(), "_"_atom, "$_"_atom), Job::list,
                 Term::small(0));
}

Result continue_search(Context& context, Args args) {
    const Term state = args[0];
    if (state == end_of_table) return state;
    const bool is_valid = state.is_tuple(fields) && state[job_field].is_size() &&
                          state[job_field].size_value() < static_cast<std::size_t>(Job::count) &&
                          state[limit_field].is_size() && state[limit_field] != Term::small(0) &&
                          (state[place_field].is_tuple(1) || state[place_field] == "done"_atom) &&
                          proper_length(state[found_field]);
    return is_valid ? go_on(context, args) : context.badarg();
}

// A compiled specification is the specification itself, wrapped once it is known to be valid.
constexpr Term compiled_tag = "$compiled_match_spec"_atom;

Result compile_specification(Context& context, Args args) {
    if (!MatchProgram::compile(args[0], core_natives())) return context.badarg();
    return context.heap().tuple({compiled_tag, args[0]});
}

Result is_compiled(Context& /*context*/, Args args) {
    return make_boolean(args[0].is_tuple(2) && args[0][0] == compiled_tag);
}

Result run_on_list(Context& context, Args args) {
    std::optional<MatchProgram> program;
    if (is_compiled(context, args + 1).value() == "true"_atom)
        program = MatchProgram::compile(args[1][1], core_natives());
    ListBuilder results(context.heap());
    const bool is_done =
        program && each_of(args[0], [&](Term subject) {
            context.charge(Context::steps_per_reduction);
            if (const Term result = program->run(context, subject); result.is_value())
                results.add(result);
            return true;
        });
    return is_done ? results.finish() : context.badarg();
}

Result test(Context& context, Args args) {
    if (args[2] != "table"_atom || !args[0].is_tuple()) return context.badarg();
    Arena& heap = context.heap();
    std::optional<MatchProgram> program = MatchProgram::compile(args[1], core_natives());
    if (!program) {
        const Term problem = byte_list(heap, "The match specification is not valid.");
        return heap.tuple({"error"_atom, heap.list({heap.tuple({"error"_atom, problem})})});
    }
    const Term result = program->run(context, args[0]);
    return heap.tuple(
        {"ok"_atom, result.is_value() ? result : "false"_atom, Term::nil(), Term::nil()});
}

using enum NativeKind;
using enum Given;
constexpr auto ets_selection_natives = std::to_array<Native>({
    {"ets:select(Table, MatchSpec) -> Results", effect, search<specification, Job::list>,
     "Lists the result of a match specification for each object that it matches."},
    {"ets:select(Table, MatchSpec, Limit) -> {Results, Continuation} | '$end_of_table'", effect,
     search<specification, Job::list, true>,
     "Lists the results of a match specification for at most `Limit` matching objects."},
    {"ets:select(Continuation) -> {Results, Continuation} | '$end_of_table'", effect,
     continue_search, "Returns the next results of a search that `select/3` began."},
    {"ets:select_reverse(Table, MatchSpec) -> Results", effect,
     search<specification, Job::list_backwards>,
     "Lists the result of a match specification for each object that it matches, from the last "
     "key of an `ordered_set` to the first."},
    {"ets:select_reverse(Table, MatchSpec, Limit) -> {Results, Continuation} | '$end_of_table'",
     effect, search<specification, Job::list_backwards, true>,
     "Lists the results of a match specification for at most `Limit` matching objects, from the "
     "last key of an `ordered_set` backwards."},
    {"ets:select_reverse(Continuation) -> {Results, Continuation} | '$end_of_table'", effect,
     continue_search, "Returns the next results of a search that `select_reverse/3` began."},
    {"ets:select_count(Table, MatchSpec) -> Count", effect, search<specification, Job::count>,
     "Counts the objects for which a match specification returns `true`."},
    {"ets:select_delete(Table, MatchSpec) -> Count", effect, search<specification, Job::remove>,
     "Removes the objects for which a match specification returns `true`, and counts them."},
    {"ets:select_replace(Table, MatchSpec) -> Count", effect, search<specification, Job::replace>,
     "Replaces each matching object with the result of a match specification, which must keep the "
     "key, and counts them."},
    {"ets:match(Table, Pattern) -> [Bindings]", effect, search<bindings_pattern, Job::list>,
     "Lists the values of the variables `'$1'`, `'$2'`... for each object that matches `Pattern`."},
    {"ets:match(Table, Pattern, Limit) -> {[Bindings], Continuation} | '$end_of_table'", effect,
     search<bindings_pattern, Job::list, true>,
     "Lists the values of the variables of `Pattern` for at most `Limit` objects that match it."},
    {"ets:match(Continuation) -> {[Bindings], Continuation} | '$end_of_table'", effect,
     continue_search, "Returns the next results of a search that `match/3` began."},
    {"ets:match_object(Table, Pattern) -> Objects", effect, search<object_pattern, Job::list>,
     "Lists the objects that match `Pattern`."},
    {"ets:match_object(Table, Pattern, Limit) -> {Objects, Continuation} | '$end_of_table'", effect,
     search<object_pattern, Job::list, true>,
     "Lists at most `Limit` objects that match `Pattern`."},
    {"ets:match_object(Continuation) -> {Objects, Continuation} | '$end_of_table'", effect,
     continue_search, "Returns the next objects of a search that `match_object/3` began."},
    {"ets:match_delete(Table, Pattern) -> true", effect,
     search<removal_pattern, Job::remove_quietly>, "Removes the objects that match `Pattern`."},
    {"ets:tab2list(Table) -> Objects", effect, list_all, "Lists every object in the table."},
    {"ets:repair_continuation(Continuation, MatchSpec) -> Continuation", effect, first_argument,
     "Returns `Continuation` unchanged: in Joist it is a plain term, and never needs repair."},
    {"ets:match_spec_compile(MatchSpec) -> Compiled", effect, compile_specification,
     "Checks a match specification, and wraps it for `match_spec_run/2`."},
    {"ets:is_compiled_ms(Term) -> Boolean", effect, is_compiled,
     "Tells whether `Term` came from `match_spec_compile/1`."},
    {"ets:match_spec_run(List, Compiled) -> Results", effect, run_on_list,
     "Lists the result of a compiled match specification for each element of `List` that matches."},
    {"erlang:match_spec_test(Tuple, MatchSpec, table) -> {ok, Result, [], []} | {error, Errors}",
     effect, test,
     "Tries a match specification on `Tuple`. `Result` is `false` if it does not match."},
});

}  // namespace

NativeGroup groups::ets_selection() { return {"Tables", ets_selection_natives}; }

}  // namespace joist::natives
