// Atoms. The payload of one that the VM's own source names is a hash of its text, so that it is a
// compile-time constant; that of any other is the address of its entry in an AtomTable. Its text is
// therefore at hand without that table. Nothing a program can see may depend on the payload.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "vm/term/term.hpp"

namespace joist {

struct AtomEntry {
    std::string_view text;  // UTF-8
    std::uint64_t hash;
};

// FNV-1a.
constexpr std::uint64_t hash_atom_text(std::string_view text) {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const char c : text) hash = (hash ^ static_cast<std::uint8_t>(c)) * 0x100000001b3;
    return hash;
}

constexpr std::uint64_t known_atom_bit = std::uint64_t{1} << 55;

constexpr Term known_atom(std::string_view text) {
    return Term::atom(known_atom_bit | hash_atom_text(text) % known_atom_bit);
}

// A hash table with linear probing, in which a free slot holds a term that is no atom.
struct KnownAtom {
    Term atom;
    AtomEntry entry;
};
constexpr std::size_t known_atom_slots = 4096;
extern const std::array<KnownAtom, known_atom_slots> known_atoms;

inline const AtomEntry& atom_entry(Term atom) {
    std::uint64_t payload = atom.payload();
    if (payload < known_atom_bit) return *std::bit_cast<const AtomEntry*>(payload);
    for (; known_atoms[payload % known_atom_slots].atom != atom; ++payload) {
        if (!known_atoms[payload % known_atom_slots].atom.is_atom()) std::abort();
    }
    return known_atoms[payload % known_atom_slots].entry;
}

inline std::string_view atom_text(Term atom) { return atom_entry(atom).text; }

// The build finds each use of this outside the tests, and puts its atom in `known_atoms`.
consteval Term operator""_atom(const char* text, std::size_t size) {
    return known_atom({text, size});
}

constexpr Term make_boolean(bool value) { return value ? "true"_atom : "false"_atom; }
constexpr bool is_boolean(Term term) { return term == "true"_atom || term == "false"_atom; }

constexpr bool is_exception_kind(Term term) {
    return term == "error"_atom || term == "exit"_atom || term == "throw"_atom;
}

}  // namespace joist
