// What the tests of terms build their cases with.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <random>
#include <string_view>

#include "vm/term/atom_table.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/map.hpp"

namespace joist {

struct TermFixture {
    static Term small(std::int64_t value) { return Term::small(value); }
    Term atom(std::string_view text) { return atoms.intern(text); }
    Term big(std::string_view digits) { return integer::parse(arena, digits); }
    Term real(double value) { return arena.flonum(value); }
    Term binary(std::string_view bytes) { return bits::from_bytes(arena, bytes); }
    Term tuple(std::initializer_list<Term> elements) { return arena.tuple(elements); }
    Term list(std::initializer_list<Term> elements) { return arena.list(elements); }
    Term map_of(std::initializer_list<map::Entry> entries) {
        return map::from_entries(arena, {entries.begin(), entries.size()});
    }

    // Maps each integer from 1 to `count` to zero.
    Term counting_map(std::size_t count) {
        Term result = map::empty(arena);
        for (std::size_t i = 1; i <= count; ++i) {
            result = map::put(arena, result, Term::from_size(i), small(0));
        }
        return result;
    }

    // The engine's output is fixed by the standard, which that of the distributions is not.
    std::size_t below(std::size_t bound) { return random() % bound; }

    LooseArena arena;
    AtomTable atoms;
    std::mt19937_64 random{1};
};

}  // namespace joist
