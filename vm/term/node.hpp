// Which node a pid, port or reference belongs to. One that this run of the VM made is local, and
// holds only its numbers: see identity.hpp. Any other is foreign (ERTS says "external"), and is a
// box that also holds the name and the creation of its node. Term::is_pid() and its like accept
// only local terms, so code that has not been written for foreign ones cannot take one for a
// process, a port, a table or a timer of this run. Any thread that may read a term may use this.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "vm/term/arena.hpp"
#include "vm/term/atom.hpp"

namespace joist {

// One run of a VM. The creation tells it from other runs that have the same name.
struct Node {
    Term name;
    std::uint32_t creation;

    bool operator==(const Node&) const = default;
};

// A VM that is not given a creation of its own, such as a simulated one, which must encode a term
// alike in every replay. The creation is arbitrary, but not 0, which every unnamed BEAM has.
inline constexpr Node default_node{"nonode@nohost"_atom, 0x4a6f6973};

// A pid, port or reference, local or foreign, as the external format has it.
struct Identifier {
    static constexpr std::size_t most_words = 5;
    using Words = std::array<std::uint32_t, most_words>;

    Box kind;  // foreign_pid, foreign_port or foreign_reference, even for a local term
    Node node;
    // Least significant first, and padded with zeros: a pid's number and serial, the halves of a
    // port's number, or the words of a reference.
    Words words;
    std::size_t width;  // how many words are written; it takes no part in comparison
};

// `home` is the node of this VM.
Identifier identifier_of(Term term, const Node& home);

// The term is local if its node is `home`, and then it is none() if this VM could not have made
// those words. A foreign term points to `home`, which must outlive it.
Term make_identifier(Arena& arena, const Identifier& identifier, const Node& home);

// The fields of a foreign box are a pointer to the VM's own node and the width, which take no part
// in equality; then the name and the creation of its node, and its words without the zeros that pad
// them. The pointer lets it be ordered among local terms as it would be on any other VM, so that a
// sorted structure is still sorted when another run reads it.
inline const Node& foreign_home(Term foreign) {
    return *std::bit_cast<const Node*>(foreign[0].bits());
}
inline std::span<const Term> foreign_identity(Term foreign) { return foreign.fields().subspan(2); }
inline Term foreign_node_name(Term foreign) { return foreign_identity(foreign)[0]; }

// Whether a term is foreign and names another node.
inline bool is_remote(Term term) {
    return term.is_foreign() && foreign_node_name(term) != foreign_home(term).name;
}
// Whether a term is a foreign one of that kind from another run under this node's name. What it
// names counts as having ended.
inline bool is_of_other_run(Term term, Box kind) { return term.is(kind) && !is_remote(term); }

}  // namespace joist
