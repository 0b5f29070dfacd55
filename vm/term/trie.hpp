// The hash trie behind large maps. Use map.hpp unless the layout itself matters.
//
//   trie_map        the number of keys; the root; a digest of the keys' hashes
//   trie_node       two bitmaps in one small integer; key, value, key, value, ...; the children
//   trie_collision  a zero in place of the bitmaps; keys and values in key order
//
// A node gives each value of one hexadecimal digit of the hash, highest digit first, a slot that
// is empty, an entry or a child. An entry lies as near to the root as it can, and keys whose whole
// hashes are equal share a collision node below the last digit. The shape therefore depends only on
// the keys, and two tries are the same map exactly when they are the same as trees.
//
// A key that contains a cursor can change while it is in a trie. It may then be lost to look-ups,
// but the bitmaps, the count and the limit on depth hold whatever a hash turns out to be.
#pragma once

#include <span>
#include <vector>

#include "vm/term/map.hpp"

namespace joist::trie {

using map::Entry;

// Narrower nodes than the usual 32 slots make the path that an update copies smaller.
constexpr unsigned digit_bits = 4;
constexpr unsigned slots = 1U << digit_bits;
constexpr unsigned collision_depth = 64 / digit_bits;

inline Term root(Term trie) { return trie[1]; }
inline Term key_digest(Term trie) { return trie[2]; }

// The parts of a node of either kind.
std::span<const Entry> own_entries(Term node);
std::span<const Term> children(Term node);

// Of entries with the same key, the last wins. The result is a trie however few keys it has.
Term from_entries(Arena& arena, std::span<const Entry> entries);

// These are as in map.hpp, but the result is always a trie.
Term get(Term trie, Term key);
Term put(Arena& arena, Term trie, Term key, Term value);
Term update(Arena& arena, Term trie, Term key, Term value);
Term remove(Arena& arena, Term trie, Term key);
std::vector<Entry> entries(Term trie);

}  // namespace joist::trie
