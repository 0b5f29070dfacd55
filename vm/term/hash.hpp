// The VM's own hash of a term, at any depth. Terms that are the same() hash alike, in every run.
// The values are not Erlang's and may change between versions, so they must not be stored.
#pragma once

#include <cstdint>

#include "vm/term/atom.hpp"

namespace joist {

// Makes every bit of the result depend on every bit of the word, and loses none. The constants are
// those of the SplitMix64 generator.
constexpr std::uint64_t scramble(std::uint64_t word) {
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

// A word that stands for an immediate without depending on an address.
inline std::uint64_t stable_word(Term immediate) {
    return immediate.is_atom() ? atom_entry(immediate).hash : immediate.bits();
}

std::uint64_t hash_structure(Term pointer);

inline std::uint64_t hash(Term term) {
    return term.is_immediate() ? scramble(stable_word(term)) : hash_structure(term);
}

}  // namespace joist
