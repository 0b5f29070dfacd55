// Making, describing and passing on ETS tables.
#include <cmath>
#include <numeric>

#include "vm/native_api/admit_copy.hpp"
#include "vm/natives/ets/access.hpp"
#include "vm/natives/groups.hpp"
#include "vm/natives/time/timestamp.hpp"
#include "vm/signals/ets_ownership.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/number.hpp"

namespace joist::natives {
namespace {

constexpr std::array type_names{"set"_atom, "ordered_set"_atom, "bag"_atom, "duplicate_bag"_atom};
constexpr std::array access_names{"private"_atom, "protected"_atom, "public"_atom};

template <class Enum>
bool read_choice(std::span<const Term> names, Term name, Enum& choice) {
    const auto found = std::ranges::find(names, name);
    if (found != names.end()) choice = static_cast<Enum>(found - names.begin());
    return found != names.end();
}

// {heir, none}, {heir, Pid} or {heir, Pid, Data}. One that has ended counts as none.
bool read_heir(Host& host, Term option, std::optional<ets::Heir>& heir) {
    if (!(option.is_tuple(2) || option.is_tuple(3)) || option[0] != "heir"_atom) return false;
    heir.reset();
    if (!option[1].is_pid()) return option.arity() == 2 && option[1] == "none"_atom;
    if (!host.processes().has_process(Pid(option[1]))) return true;
    heir = {Pid(option[1]), std::nullopt};
    if (option.arity() == 3) heir->data.emplace(host.copier(), option[2]);
    return true;
}

bool read_option(Term option, ets::Options& options) {
    if (option == "named_table"_atom) return options.is_named = true;
    if (option == "compressed"_atom) return (options.compressed = "true"_atom).is_value();
    if (!option.is_tuple(2)) {
        return read_choice(type_names, option, options.type) ||
               read_choice(access_names, option, options.access);
    }
    const Term name = option[0];
    const Term value = option[1];
    if (name == "keypos"_atom) {
        options.key_index = value.size_value() - 1;
        return value.is_size() && value != Term::small(0);
    }
    Term* const tuning = name == "read_concurrency"_atom         ? &options.read_concurrency
                         : name == "write_concurrency"_atom      ? &options.write_concurrency
                         : name == "decentralized_counters"_atom ? &options.decentralized_counters
                                                                 : nullptr;
    if (tuning == nullptr) return false;
    *tuning = value;
    // BEAM lets the number of locks be chosen. Joist takes that as a wish for many.
    if (name == "write_concurrency"_atom && value.is_tuple(2) &&
        value[0] == "debug_hash_fixed_number_of_locks"_atom) {
        *tuning = "true"_atom;
        return value[1].is_size();
    }
    return is_boolean(value) || (name == "write_concurrency"_atom && value == "auto"_atom);
}

Result create_table(Context& context, Args args) {
    Host& host = context.host();
    ets::Options options;
    std::optional<ets::Heir> heir;
    const auto accepts = [&](Term option) {
        return read_heir(host, option, heir) || read_option(option, options);
    };
    if (!args[0].is_atom() || !each_of(args[1], accepts)) return context.badarg();
    const auto table =
        std::make_shared<ets::Table>(host.new_reference(), args[0], context.process().pid, options);
    // The owner must learn that it has a table, or its end would leave the table behind.
    const effort::Commit commit;
    if (!host.shared().tables.add({table, std::move(heir)}))
        return context.badarg("already_exists"_atom);
    ++context.process().accounting().tables_owned;
    context.charge(table->own_words());
    return ets::identifier_of(context.heap(), *table);
}

Result destroy(Context& context, ets::Table& table, Args /*args*/) {
    context.charge(table.totals().objects);
    context.worker().shared().tables.remove(table);
    return "true"_atom;
}

Result rename(Context& context, ets::Table& table, Args args) {
    if (!args[1].is_atom() || !context.host().shared().tables.rename(table, args[1]))
        return context.badarg();
    return ets::identifier_of(context.heap(), table);
}

Result give_away(Context& context, ets::Table& table, Args args) {
    const Pid self = context.process().pid;
    if (table.owner.load() != self) return context.badarg("not_owner"_atom);
    if (args[1] == self.term()) return context.badarg("owner"_atom);
    const bool is_given = args[1].is_pid() && ets::give_away(context, table, Pid(args[1]), args[2]);
    return is_given ? Result("true"_atom) : context.badarg();
}

Result set_options(Context& context, ets::Table& table, Args args) {
    Host& host = context.host();
    std::optional<ets::Heir> heir;
    bool sets_heir = false;
    ets::Access access = table.access;
    const auto accepts = [&](Term option) {
        if (read_heir(host, option, heir)) return sets_heir = true;
        return option.is_tuple(2) && option[0] == "protection"_atom &&
               read_choice(access_names, option[1], access);
    };
    const bool is_valid = args[1].is_tuple() ? accepts(args[1]) : each_of(args[1], accepts);
    if (!is_valid || table.owner.load() != context.process().pid) return context.badarg();
    host.shared().tables.with_metadata(table, [&](ets::Metadata& metadata) {
        table.access = access;
        if (sets_heir) metadata.heir = std::move(heir);
    });
    return "true"_atom;
}

Result fix(Context& context, ets::Table& table, Args args) {
    if (!is_boolean(args[1])) return context.badarg();
    const Pid self = context.process().pid;
    context.host().shared().tables.with_metadata(table, [&](ets::Metadata& metadata) {
        auto& fixations = metadata.fixations;
        if (args[1] == "true"_atom) {
            if (fixations.empty())
                metadata.fixed_at = context.host().now().time_since_epoch().count();
            ++fixations[self];
        } else if (fixations.contains(self) && --fixations[self] == 0) {
            fixations.erase(self);
        }
    });
    return "true"_atom;
}

Term describe_fixations(Context& context, ets::Metadata& metadata, Term item) {
    Arena& heap = context.heap();
    Host& host = context.host();
    std::erase_if(metadata.fixations, [&host](const auto& entry) {
        return !host.processes().has_process(entry.first);
    });
    if (item == "fixed"_atom || metadata.fixations.empty())
        return make_boolean(!metadata.fixations.empty());
    ListBuilder holders(heap);
    for (const auto& [pid, count] : metadata.fixations)
        holders.add(heap.tuple({pid.term(), Term::from_size(count)}));
    const std::int64_t micros = (metadata.fixed_at + host.shared().time_offset.count()) / 1000;
    const Term since = item == "safe_fixed"_atom ? make_timestamp(heap, micros)
                                                 : number::from_int64(heap, metadata.fixed_at);
    return heap.tuple({since, holders.finish()});
}

// How the keys of a hash table are spread: the buckets; the mean, the deviation, the deviation to
// expect, the least and the most of their lengths; a zero; and the number of locks.
Term describe_buckets(Context& context, ets::Table& table) {
    if (table.is_ordered()) return "false"_atom;
    std::vector<std::size_t> lengths;
    for (const auto& lock : table.lock_all()) lock.mutex()->index().measure_buckets(lengths);
    context.charge(lengths.size());
    const auto count = static_cast<double>(lengths.size());
    const double mean = std::accumulate(lengths.begin(), lengths.end(), 0.0) / count;
    const double square =
        std::inner_product(lengths.begin(), lengths.end(), lengths.begin(), 0.0) / count;
    const auto [least, most] = std::ranges::minmax(lengths);
    Arena& heap = context.heap();
    return heap.tuple({Term::from_size(lengths.size()), heap.flonum(mean),
                       heap.flonum(std::sqrt(std::abs(square - mean * mean))),
                       heap.flonum(std::sqrt(mean * (1 - 1 / count))), Term::from_size(least),
                       Term::from_size(most), Term::small(0),
                       Term::from_size(table.stripes().size())});
}

// Gives none() for an unknown item.
Term describe(Context& context, ets::Table& table, Term item) {
    const ets::Options& options = table.options;
    if (item == "size"_atom) return Term::from_size(table.exact_totals().objects);
    if (item == "memory"_atom) return Term::from_size(table.exact_totals().words);
    if (item == "stats"_atom) return describe_buckets(context, table);
    if (item == "id"_atom) return make_reference(context.heap(), table.id);
    for (const auto& [name, value] : std::initializer_list<std::pair<Term, Term>>{
             {"name"_atom, table.name},
             {"owner"_atom, table.owner.load().term()},
             {"type"_atom, type_names[static_cast<std::size_t>(options.type)]},
             {"protection"_atom, access_names[static_cast<std::size_t>(table.access.load())]},
             {"keypos"_atom, Term::from_size(options.key_index + 1)},
             {"named_table"_atom, make_boolean(options.is_named)},
             {"node"_atom, "nonode@nohost"_atom},
             {"compressed"_atom, options.compressed},
             {"read_concurrency"_atom, options.read_concurrency},
             {"write_concurrency"_atom, options.write_concurrency},
             {"decentralized_counters"_atom, options.decentralized_counters}}) {
        if (item == name) return value;
    }
    Term answer = Term::none();
    context.host().shared().tables.with_metadata(table, [&](ets::Metadata& metadata) {
        if (item == "heir"_atom) answer = metadata.heir ? metadata.heir->pid.term() : "none"_atom;
        if (item == "fixed"_atom || item == "safe_fixed"_atom ||
            item == "safe_fixed_monotonic_time"_atom) {
            answer = describe_fixations(context, metadata, item);
        }
    });
    return answer;
}

// These need no right to the table.
template <Result (*body)(Context&, ets::Table&, Args)>
Result if_exists(Context& context, Args args) {
    if (!args[0].is_atom() && !args[0].is_reference()) return context.badarg("type"_atom);
    ets::Table* table = find_table(context, args[0]);
    if (table == nullptr) return "undefined"_atom;
    try {
        const Result result = body(context, *table, args);
        return table->is_deleted ? "undefined"_atom : result;
    } catch (const ets::Contended&) {
        return Context::retry();
    }
}

Result info_item(Context& context, ets::Table& table, Args args) {
    return context.checked(describe(context, table, args[1]));
}

Result info(Context& context, ets::Table& table, Args /*args*/) {
    constexpr std::array items{"id"_atom,
                               "decentralized_counters"_atom,
                               "read_concurrency"_atom,
                               "write_concurrency"_atom,
                               "compressed"_atom,
                               "memory"_atom,
                               "owner"_atom,
                               "heir"_atom,
                               "name"_atom,
                               "size"_atom,
                               "node"_atom,
                               "named_table"_atom,
                               "type"_atom,
                               "keypos"_atom,
                               "protection"_atom};
    const ets::Table::Totals totals = table.exact_totals();
    return make_list(context.heap(), items.size(), [&](std::size_t i) {
        const Term value = items[i] == "size"_atom     ? Term::from_size(totals.objects)
                           : items[i] == "memory"_atom ? Term::from_size(totals.words)
                                                       : describe(context, table, items[i]);
        return context.heap().tuple({items[i], value});
    });
}

Result whereis(Context& context, ets::Table& table, Args args) {
    return args[0].is_atom() ? make_reference(context.heap(), table.id) : args[0];
}

Result all(RestartableContext& context, Args /*args*/) {
    const auto tables = context.shared().tables.all();
    return make_list(context.heap(), tables.size(),
                     [&](std::size_t i) { return ets::identifier_of(context.heap(), *tables[i]); });
}

using enum NativeKind;
using enum Right;
constexpr auto ets_tables_natives = std::to_array<Native>({
    {"ets:new(Name, Options) -> Table", effect, copying<create_table, 1>,
     "Creates a table that the caller owns. The options are its type (`set`, `ordered_set`, "
     "`bag`, `duplicate_bag`), its access (`public`, `protected`, `private`), `named_table`, "
     "`keypos`, `heir`, `compressed` and BEAM's options for concurrency."},
    {"ets:delete(Table) -> true", effect, on_table<write, destroy>, "Deletes the whole table.",
     objects_in_table},
    {"ets:rename(Table, Name) -> Table", effect, on_table<write, rename>,
     "Gives the table a new name, and returns the name or reference that now identifies it."},
    {"ets:give_away(Table, Pid, Data) -> true", effect, copying<on_table<write, give_away>, 2>,
     "Makes `Pid` the owner of the caller's table, and sends it `{'ETS-TRANSFER', Table, From, "
     "Data}`."},
    {"ets:setopts(Table, Options) -> true", effect, copying<on_table<write, set_options>, 1>,
     "Sets the `heir` or the `protection` of a table that the caller owns."},
    {"ets:safe_fixtable(Table, Boolean) -> true", effect, on_table<read, fix>,
     "Fixes or releases the table. While it is fixed, `next/2` accepts a key that has been "
     "deleted."},
    {"ets:info(Table) -> [{Item, Value}] | undefined", effect, if_exists<info>,
     "Describes the table: its `name`, `type`, `size`, `memory`, `owner` and options."},
    {"ets:info(Table, Item) -> Value | undefined", effect, if_exists<info_item>,
     "Returns one property of the table, such as `size`, or `undefined` if there is no such "
     "table."},
    {"ets:whereis(Name) -> Reference | undefined", effect, if_exists<whereis>,
     "Returns the reference of a named table."},
    {"ets:all() -> Tables", effect, restartable<all>,
     "Lists every table, by name if it is named and otherwise by reference."},
});

}  // namespace

NativeGroup groups::ets_tables() { return {"Tables", ets_tables_natives}; }

}  // namespace joist::natives
