// Searching ETS tables with patterns and match specifications.
//
// A search that yields, or that a program continues, is the tuple
//   {Table, Specification, Job, Limit, Place, Found}
// where Place is `start`, {LastKey} or `done`, and Found is a count, or the results that are not
// yet handed out, newest first.
#include "vm/ets/match_program.hpp"
#include "vm/natives/catalogue.hpp"
#include "vm/natives/default_argument.hpp"
#include "vm/natives/ets_access.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

using ets::Direction;
using ets::MatchProgram;
using ets::Object;

enum class Job : std::uint8_t { list, list_backwards, count, remove, remove_quietly, replace };
enum Field : std::uint8_t {
    table_field,
    specification_field,
    job_field,
    limit_field,
    place_field,
    found_field,
    fields
};

Job job_of(Term state) { return static_cast<Job>(state[job_field].size_value()); }

// A dirty thread has no slice, but must let go of the table's locks too.
std::size_t steps_in_stretch(Context& context) { return std::min(context.steps_left(), long_work); }

// One stretch of a search: until the end, the limit, or the end of the slice.
class Stretch {
public:
    Stretch(Context& context, ets::Table& table, MatchProgram& program, Term state)
        : context_(context),
          table_(table),
          program_(program),
          job_(job_of(state)),
          state_(context.heap().tuple(state.fields())),
          place_(state_.fields()[place_field]),
          found_(state_.fields()[found_field]) {
        // A name may pass to another table.
        if (state[table_field].is_atom())
            state_.fields()[table_field] = make_reference(context.heap(), table.id);
        const std::size_t limit = state[limit_field].size_value();
        if (limit != 0) wanted_ = limit - std::min(limit, proper_length(found_).value_or(0));
    }

    // Gives the new state.
    Term run() {
        if (place_ == "done"_atom || wanted_ == 0) return state_;
        if (std::optional<std::vector<Term>> keys = program_.keys(table_.options.key_index)) {
            visit_keys(*keys);
        } else {
            scan_until_contended();
        }
        context_.charge(steps_);
        return state_;
    }

    // Whether it stopped before a change that only a dirty thread has time for.
    bool has_met_long_change() const { return has_met_long_change_; }
    bool has_enough() const { return wanted_ == 0 || place_ == "done"_atom; }

private:
    static constexpr std::size_t steps_per_object = 8;

    Direction direction() const {
        return job_ == Job::list_backwards ? Direction::backwards : Direction::forwards;
    }

    void visit_keys(std::vector<Term>& keys) {
        const auto order = [this](Term a, Term b) -> std::weak_ordering {
            if (direction() == Direction::backwards) std::swap(a, b);
            return table_.is_ordered() ? compare(a, b) : compare_keys(a, b);
        };
        std::ranges::sort(keys, [&](Term a, Term b) { return std::is_lt(order(a, b)); });
        for (std::size_t i = 0; i < keys.size(); ++i) {
            if (i != 0 && std::is_eq(order(keys[i - 1], keys[i]))) continue;
            if (place_.is_tuple() && std::is_lteq(order(keys[i], place_[0]))) continue;
            if (wanted_ == 0) {
                place_ = context_.heap().tuple({keys[i - 1]});
                return;
            }
            const ets::Key key = table_.key(keys[i]);
            ets::Shard& shard = table_.shard_of(key);
            // What has been changed cannot be tried again.
            job_ > Job::count&& i != 0 ? shard.SpinLock::lock() : shard.lock();
            const std::lock_guard lock(shard, std::adopt_lock);
            const Object* newest = shard.find(key);
            if (newest == nullptr) continue;
            if (stops_before(*newest)) {
                if (i != 0) place_ = context_.heap().tuple({keys[i - 1]});
                return;
            }
            visit(shard, *newest);
        }
        place_ = "done"_atom;
    }

    // Whether a key of an ordered table comes before all that can match, or after.
    std::weak_ordering place_of(Term key) const {
        const std::weak_ordering order = program_.place_of(key, table_.options.key_index);
        return direction() == Direction::forwards ? order : 0 <=> order;
    }

    void skip_early_keys() {
        ets::Shard& shard = table_.shards().front();
        const std::lock_guard lock(shard);
        const Object* first = shard.index().first_not(
            [this](Term key) { return std::is_lt(place_of(key)); }, direction());
        const auto back =
            direction() == Direction::forwards ? Direction::backwards : Direction::forwards;
        const Object* early =
            shard.index().following(first != nullptr ? &first->key : nullptr, back);
        if (early != nullptr) place_ = context_.heap().tuple({copy_out(context_, early->key.term)});
    }

    // It goes on later from the last key that had any effect.
    void scan_until_contended() {
        last_effect_ = place_;
        try {
            scan();
        } catch (const ets::Contended&) {
            if (job_ <= Job::count) throw;
            place_ = last_effect_;
            steps_ = steps_in_stretch(context_);
        }
    }

    void scan() {
        if (place_ == "start"_atom && table_.is_ordered()) skip_early_keys();
        const ets::Key after = place_.is_tuple() ? table_.key(place_[0]) : ets::Key{};
        const ets::Key* start = std::exchange(place_, "done"_atom).is_tuple() ? &after : nullptr;
        const std::size_t most_steps = steps_in_stretch(context_);
        table_.traverse(start, direction(), [&](ets::Shard& shard, const Object& newest) {
            if (table_.is_ordered() && std::is_gt(place_of(newest.key.term))) return false;
            if (stops_before(newest)) {
                place_ = last_effect_;
                return false;
            }
            // A search that changes objects has no limit, so this is known before they are gone.
            const bool is_last = steps_ >= most_steps;
            if (is_last) place_ = context_.heap().tuple({copy_out(context_, newest.key.term)});
            visit(shard, newest);
            if (wanted_ == 0) place_ = context_.heap().tuple({copy_out(context_, newest.key.term)});
            return !is_last && wanted_ != 0;
        });
    }

    // A search that changes nothing is begun again instead: see effort.hpp.
    bool stops_before(const Object& newest) {
        if (job_ <= Job::count) return false;
        std::size_t words = 0;
        for (const Object* at = &newest; at != nullptr && words < long_work; at = at->older)
            words += at->words();
        has_met_long_change_ = words >= long_work && context_.minds_long_work();
        return has_met_long_change_;
    }

    void visit(ets::Shard& shard, const Object& newest) {
        if (job_ > Job::count) return change(shard, newest);
        row_.clear();
        for (const Object* object = &newest; object != nullptr; object = object->older)
            row_.push_back(object);
        std::ranges::reverse(row_);
        for (const Object* object : row_) {
            const Term result = attempt(*object);
            if (job_ == Job::count) {
                if (result == "true"_atom) count_one();
            } else if (result.is_value()) {
                const FlatTerm& whole = object->tuple;
                Arena& heap = context_.heap();
                found_ = heap.cons(
                    result == whole.term ? whole.copy_to(heap) : copy_out(context_, result),
                    found_);
                steps_ += whole.words;
                if (wanted_ != 0) --wanted_;
            }
        }
    }

    void change(ets::Shard& shard, const Object& newest) {
        const auto is_hit = [this](Term result) {
            return job_ == Job::replace ? result.is_value() : result == "true"_atom;
        };
        if (newest.older == nullptr && !is_hit(attempt(newest))) return;
        last_effect_ = context_.heap().tuple({copy_out(context_, newest.key.term)});
        shard.change_each(newest.key, [&](Object::Owner& object) {
            const Term result = attempt(*object);
            if (!is_hit(result)) return;
            if (job_ == Job::replace) steps_ += object->words();
            object = job_ == Job::replace ? table_.make_object(context_.worker().copier(), result)
                                          : nullptr;
            count_one();
        });
    }

    Term attempt(const Object& object) {
        steps_ += steps_per_object;
        return program_.run(context_, object.view());
    }

    void count_one() { found_ = Term::from_size(found_.size_value() + 1); }

    Context& context_;
    ets::Table& table_;
    MatchProgram& program_;
    Job job_;
    Term state_;
    Term& place_;
    Term& found_;
    Term last_effect_ = Term::nil();
    std::size_t wanted_ = SIZE_MAX;
    std::size_t steps_ = 0;
    bool has_met_long_change_ = false;
    std::vector<const Object*> row_;
};

// `state` is new, and may still be changed.
Term conclude(Context& context, Term state) {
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

Result go_on(Context& context, Args args) {
    const Term state = args[0];
    const Job job = job_of(state);
    const effort::Repeatable scope(job <= Job::count ? &context : nullptr);
    return with_table(context, state[table_field], job > Job::count ? Right::write : Right::read,
                      [&](ets::Table& table) -> Result {
                          std::optional<MatchProgram> program =
                              MatchProgram::compile(state[specification_field]);
                          if (!program) return context.badarg();
                          if (job == Job::replace) {
                              if (table.options.type == ets::Type::bag)
                                  return context.badarg("table_type"_atom);
                              if (!program->keeps_key(table.options.key_index))
                                  return context.badarg();
                          }
                          Stretch stretch(context, table, *program, state);
                          try {
                              const Term next = stretch.run();
                              if (stretch.has_met_long_change())
                                  return context.offload(go_on, {next});
                              return stretch.has_enough() ? conclude(context, next)
                                                          : context.resume(go_on, {next});
                          } catch (const ets::Contended&) {
                              context.charge(steps_in_stretch(context));
                              return context.resume(go_on, {state});
                          }
                      });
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
    if (!MatchProgram::compile(args[0])) return context.badarg();
    return context.heap().tuple({compiled_tag, args[0]});
}

Result is_compiled(Context& /*context*/, Args args) {
    return make_boolean(args[0].is_tuple(2) && args[0][0] == compiled_tag);
}

Result run_on_list(Context& context, Args args) {
    std::optional<MatchProgram> program;
    if (is_compiled(context, args + 1).value() == "true"_atom)
        program = MatchProgram::compile(args[1][1]);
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
    std::optional<MatchProgram> program = MatchProgram::compile(args[1]);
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
    {"ets", "select", 2, effect, search<specification, Job::list>,
     "What a match specification makes of each object that it matches."},
    {"ets", "select", 3, effect, search<specification, Job::list, true>,
     "As `select/2`, but gives `{Some, Continuation}` or `'$end_of_table'`."},
    {"ets", "select", 1, effect, continue_search, "Goes on from a continuation."},
    {"ets", "select_reverse", 2, effect, search<specification, Job::list_backwards>,
     "As `select/2`, from the end."},
    {"ets", "select_reverse", 3, effect, search<specification, Job::list_backwards, true>,
     "As `select/3`, from the end."},
    {"ets", "select_reverse", 1, effect, continue_search, "As `select/1`."},
    {"ets", "select_count", 2, effect, search<specification, Job::count>,
     "Counts the objects of which a specification makes `true`."},
    {"ets", "select_delete", 2, effect, search<specification, Job::remove>,
     "As `select_count/2`, and removes them."},
    {"ets", "select_replace", 2, effect, search<specification, Job::replace>,
     "Replaces objects with what a specification makes of them, which must keep the key."},
    {"ets", "match", 2, effect, search<bindings_pattern, Job::list>,
     "For each object that matches a pattern, the values of its variables."},
    {"ets", "match", 3, effect, search<bindings_pattern, Job::list, true>,
     "As `match/2`, with a limit."},
    {"ets", "match", 1, effect, continue_search, "As `select/1`."},
    {"ets", "match_object", 2, effect, search<object_pattern, Job::list>,
     "The objects that match a pattern."},
    {"ets", "match_object", 3, effect, search<object_pattern, Job::list, true>,
     "As `match_object/2`, with a limit."},
    {"ets", "match_object", 1, effect, continue_search, "As `select/1`."},
    {"ets", "match_delete", 2, effect, search<removal_pattern, Job::remove_quietly>,
     "Removes the objects that match a pattern."},
    {"ets", "tab2list", 1, effect, list_all, "Every object."},
    {"ets", "repair_continuation", 2, effect, first_argument,
     "Gives the continuation, which is a plain term and never needs repair."},
    {"ets", "match_spec_compile", 1, effect, compile_specification,
     "Checks a specification, for `match_spec_run/2`."},
    {"ets", "is_compiled_ms", 1, effect, is_compiled,
     "Whether a term came from `match_spec_compile/1`."},
    {"ets", "match_spec_run", 2, effect, run_on_list, "As `select/2`, over a list."},
    {"erlang", "match_spec_test", 3, effect, test,
     "Tries a specification on a tuple. The third argument is `table`."},
});

}  // namespace

Table ets_selection_table() { return ets_selection_natives; }

}  // namespace joist::natives
