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

std::size_t size(Term map);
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
