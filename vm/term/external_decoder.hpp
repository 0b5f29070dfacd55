// Reads Erlang's external format into any arena. The input is not trusted: time and memory are
// proportional to its size once inflated, whatever counts it claims. For the thread that owns the
// arena.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "vm/term/arena.hpp"
#include "vm/term/atom_table.hpp"

namespace joist::external {

enum class NewAtoms : std::uint8_t { allow, refuse };

struct Decoded {
    Term term;                 // none() for bad input, or too_large() past a limit of the system
    std::size_t used;          // bytes read; on failure, how far reading got
    std::string_view problem;  // on failure, such as "a map has a key twice"
};

// Reads one term, starting at its version byte, and ignores what follows it. The term keeps nothing
// of `bytes`. Closures are refused, and so are the pids, ports and references of other nodes.
Decoded decode(Arena& arena, AtomTable& atoms, std::string_view bytes,
               NewAtoms new_atoms = NewAtoms::allow);

}  // namespace joist::external
