// Atoms. The payload of an atom is its position in known_atom_names or, for any other atom, the
// address of its entry in an AtomTable. Its text is therefore at hand without a table, and the
// VM's own atoms are compile-time constants. Nothing a program can see may depend on the payload.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "vm/term/known_atoms.hpp"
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

inline constexpr auto known_atoms = [] {
    std::array<AtomEntry, known_atom_names.size()> entries{};
    for (std::size_t i = 0; i < entries.size(); ++i) {
        entries[i] = {known_atom_names[i], hash_atom_text(known_atom_names[i])};
    }
    return entries;
}();

inline const AtomEntry& atom_entry(Term atom) {
    const std::uint64_t payload = atom.payload();
    return payload < known_atoms.size() ? known_atoms[payload]
                                        : *std::bit_cast<const AtomEntry*>(payload);
}

inline std::string_view atom_text(Term atom) { return atom_entry(atom).text; }

// Does not compile for an atom that known_atoms.hpp lacks.
consteval Term operator""_atom(const char* text, std::size_t size) {
    std::size_t index = 0;
    while (known_atom_names.at(index) != std::string_view(text, size)) ++index;
    return Term::atom(index);
}

constexpr Term make_boolean(bool value) { return value ? "true"_atom : "false"_atom; }
constexpr bool is_boolean(Term term) { return term == "true"_atom || term == "false"_atom; }

}  // namespace joist
