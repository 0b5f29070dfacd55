// Persistent maps: sorted and flat up to max_flat_size keys, a hash trie above. Every `map`
// argument must be a map.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "vm/term/arena.hpp"

namespace joist::map {

constexpr std::size_t max_flat_size = 32;

struct Entry {
    Term key;
    Term value;
};

Term empty(Arena& arena);
// Of entries with the same key, the last wins.
Term from_entries(Arena& arena, std::span<const Entry> entries);

// The parts of a flat map, in key order. Only the maker of a map may write to them.
inline std::span<Term> flat_keys(Term map) { return map[0].fields(); }
inline std::span<Term> flat_values(Term map) { return map.fields().subspan(1); }

inline std::size_t size(Term map) {
    return map.kind() == Box::flat_map ? map.arity() - 1 : map[0].size_value();
}
// Gives none() if the key is absent.
Term get(Term map, Term key);
Term put(Arena& arena, Term map, Term key, Term value);
// As put(), but gives none() if the key is absent.
Term update(Arena& arena, Term map, Term key, Term value);
// Gives the map itself if the key is absent.
Term remove(Arena& arena, Term map, Term key);

// In key order if the map is flat; otherwise in an order that depends only on the keys.
std::vector<Entry> entries(Term map);
// Always in key order.
std::vector<Entry> sorted_entries(Term map);

}  // namespace joist::map
