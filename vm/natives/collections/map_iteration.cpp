// Listing the entries of a map, and the iterators of OTP's module `maps`. All use the order of
// map::entries().
//
// An iterator is `none`, {Key, Value, Iterator} or [Place | Map]. A place is a position in the map,
// or the list of the keys still to come. Each refill unrolls a batch of entries from a place, so
// that taking one entry is cheap and taking them all is linear.
#include "vm/native_api/context.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/trie.hpp"

namespace joist::natives {
namespace {

using map::Entry;

constexpr std::size_t batch_size = map::max_flat_size;
constexpr std::size_t no_limit = SIZE_MAX;

// Visits the nodes of a trie, parents first. A position spells the way down to a node: for each
// level, the number of the child counted from 1. The root is 0.
class NodeWalk {
public:
    explicit NodeWalk(Term trie) : root_(trie::root(trie)) {}

    Term node() const {
        return depth_ == 0 ? root_ : way_[depth_ - 1].siblings[way_[depth_ - 1].index];
    }

    // False if there is no such node.
    bool seek(std::size_t position) {
        for (; position != 0; position >>= level_bits) {
            const Level level{trie::children(node()), position % (1U << level_bits) - 1};
            if (level.index >= level.siblings.size()) return false;
            way_[depth_++] = level;
        }
        return true;
    }

    // False after the last node.
    bool advance() {
        if (const auto children = trie::children(node()); !children.empty()) {
            way_[depth_++] = {children, 0};
            return true;
        }
        while (depth_ > 0 && ++way_[depth_ - 1].index == way_[depth_ - 1].siblings.size()) --depth_;
        return depth_ > 0;
    }

    // The deepest nodes have none that fits a small integer.
    bool has_position() const { return depth_ <= deepest_with_position; }
    std::size_t position() const {
        std::size_t position = 0;
        for (std::size_t i = depth_; i > 0; --i)
            position = position << level_bits | (way_[i - 1].index + 1);
        return position;
    }

private:
    static constexpr std::size_t level_bits = std::bit_width(trie::slots);
    static constexpr std::size_t deepest_with_position =
        std::bit_width(std::uint64_t{Term::small_max}) / level_bits;

    struct Level {
        std::span<const Term> siblings;
        std::size_t index;
    };

    Term root_;
    std::array<Level, trie::collision_depth> way_{};
    std::size_t depth_ = 0;
};

// These three emit about `limit` entries from a place on. Each gives the place of the rest, [] if
// there is no rest, or none() if the map has no such place.
template <typename Emit>
Term emit_trie(Term trie, std::size_t position, std::size_t limit, Emit emit) {
    NodeWalk walk(trie);
    if (!walk.seek(position)) return Term::none();
    std::size_t emitted = 0;
    do {
        if (emitted >= limit && walk.has_position()) return Term::from_size(walk.position());
        const auto entries = trie::own_entries(walk.node());
        for (const Entry entry : entries) emit(entry);
        emitted += entries.size();
    } while (walk.advance());
    return Term::nil();
}

template <typename Emit>
Term emit_keys(Term map, Term keys, std::size_t limit, Emit emit) {
    for (std::size_t emitted = 0; keys.is_cons() && emitted < limit;
         keys = keys.tail(), ++emitted) {
        const Term value = map::get(map, keys.head());
        if (!value.is_value()) return value;
        emit(Entry{keys.head(), value});
    }
    return keys.is_list() ? keys : Term::none();
}

template <typename Emit>
Term emit_from(Context& context, Term place, Term map, std::size_t limit, Emit emit) {
    if (!map.is_map()) return Term::none();
    context.charge(std::min(limit, map::size(map)));
    if (!place.is_size()) return emit_keys(map, place, limit, emit);
    if (map.is(Box::trie_map)) return emit_trie(map, place.size_value(), limit, emit);
    if (place.size_value() != 0) return Term::none();
    for (std::size_t i = 0; i < map::size(map); ++i)
        emit(Entry{map::flat_keys(map)[i], map::flat_values(map)[i]});
    return Term::nil();
}

using Element = Term (*)(Arena&, Entry);

Term key_of(Arena& /*arena*/, Entry entry) { return entry.key; }
Term value_of(Arena& /*arena*/, Entry entry) { return entry.value; }
Term pair_of(Arena& arena, Entry entry) { return arena.tuple({entry.key, entry.value}); }

// Gives none() if the map has no such place.
template <Element element>
Term list_from(Context& context, Term place, Term map, Term tail = Term::nil()) {
    ListBuilder list(context.heap());
    const auto add = [&](Entry entry) { list.add(element(context.heap(), entry)); };
    return emit_from(context, place, map, no_limit, add).is_nil() ? list.finish(tail)
                                                                  : Term::none();
}

Result or_badmap(Context& context, Term outcome, Term culprit) {
    return outcome.is_value() ? outcome : context.error("badmap"_atom, culprit);
}

template <Element element>
Result list_all(Context& context, Args args) {
    return or_badmap(context, list_from<element>(context, Term::small(0), args[0]), args[0]);
}

Result to_list(Context& context, Args args) {
    if (args[0].is_map()) return list_all<pair_of>(context, args);
    ListBuilder unrolled(context.heap());
    Term iterator = args[0];
    for (; iterator.is_tuple(3); iterator = iterator[2]) {
        unrolled.add(pair_of(context.heap(), {iterator[0], iterator[1]}));
    }
    Term rest = iterator == "none"_atom ? Term::nil() : Term::none();
    if (iterator.is_cons()) rest = list_from<pair_of>(context, iterator.head(), iterator.tail());
    return or_badmap(context, rest.is_value() ? unrolled.finish(rest) : rest, args[0]);
}

Result refill(Context& context, Term place, Term map) {
    Arena& heap = context.heap();
    Term first = Term::nil();
    Term* end = &first;
    const Term rest = emit_from(context, place, map, batch_size, [&](Entry entry) {
        *end = heap.tuple({entry.key, entry.value, Term::nil()});
        end = &end->fields().back();
    });
    if (!rest.is_value()) return context.badarg();
    *end = rest.is_nil() ? "none"_atom : heap.cons(rest, map);
    return first;
}

Result map_next(Context& context, Args args) {
    if (args[2] == "iterator"_atom) return refill(context, args[0], args[1]);
    if (!args[0].is_size() || !args[2].is_list()) return context.badarg();
    return context.checked(list_from<pair_of>(context, args[0], args[1], args[2]));
}

// For a map comprehension. Gives [] for what is neither a map nor an iterator.
Result comprehension_iterator(Context& context, Args args) {
    const Term whole = args[0].is_map() ? context.heap().cons(Term::small(0), args[0]) : args[0];
    Term rest = whole;
    while (rest.is_tuple(3)) rest = rest[2];
    if (!rest.is_cons()) return rest == "none"_atom ? whole : Term::nil();
    const Result next = refill(context, rest.head(), rest.tail());
    if (!next.is_value()) return Term::nil();
    return rest == whole ? next : whole;
}

Result comprehension_refill(Context& context, Args args) {
    return args[0].is_cons() ? refill(context, args[0].head(), args[0].tail()) : context.badarg();
}

Result cmp_term(Context& /*context*/, Args args) {
    const auto order = compare_keys(args[0], args[1]);
    if (order == 0) return Term::small(0);
    return Term::small(order < 0 ? -1 : 1);
}

using enum NativeKind;

constexpr auto map_iteration_natives = std::to_array<Native>({
    {"maps:keys(Map) -> Keys", pure, list_all<key_of>,
     "Lists the keys of `Map`. They are sorted if there are at most 32.", work::top_of<0>},
    {"maps:values(Map) -> Values", pure, list_all<value_of>,
     "Lists the values of `Map`, in the order in which `keys/1` lists their keys.",
     work::top_of<0>},
    {"maps:to_list(MapOrIterator) -> [{Key, Value}]", pure, to_list,
     "Lists the entries of a map, or those that an iterator has left.", work::top_of<0>},
    {"erts_internal:map_next(Position, Map, Accumulator) -> Iterator | Pairs", pure, map_next,
     "Reads `Map` from `Position` on. With `iterator` it returns the next batch of an iterator, "
     "and with a list all the remaining pairs in front of that list."},
    {"erts_internal:mc_iterator(MapOrIterator) -> Iterator | []", pure, comprehension_iterator,
     "Starts the generator of a map comprehension. Any other term gives `[]`."},
    {"erts_internal:mc_refill([Position | Map]) -> Iterator", pure, comprehension_refill,
     "Returns the next batch of entries for the generator of a map comprehension."},
    {"erts_internal:cmp_term(Term1, Term2) -> -1 | 0 | 1", pure, cmp_term,
     "Compares two terms in the order of map keys, in which an integer never equals a float."},
});

}  // namespace

NativeGroup groups::map_iteration() { return {"Lists, tuples and maps", map_iteration_natives}; }

}  // namespace joist::natives
