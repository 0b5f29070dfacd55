// Reads Erlang's external format into any arena. The input is not trusted: time and memory are
// proportional to its size once inflated, whatever counts it claims. For the thread that owns the
// arena.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "vm/term/arena.hpp"
#include "vm/term/atom_table.hpp"
#include "vm/term/identity.hpp"
#include "vm/term/node.hpp"
#include "vm/term/resource_directory.hpp"

namespace joist::external {

struct Options {
    bool allows_new_atoms = true;
    AtomTable::Use atom_use = AtomTable::Use::code;
    bool allows_identities = true;  // pids, ports and references
    // Those of any other node or run become foreign terms, which point to this.
    const Node* home = &default_node;
    ResourceDirectory* resources = nullptr;  // where a reference finds its resource again
    // The VM's Lambda of that name, or null. Without this, closures are refused.
    std::function<const Lambda*(const LambdaName&)> intern_lambda{};
    // Whether to accept `fun Module:Name/Arity`. Without this, all are accepted.
    std::function<bool(Term module, Term name, std::size_t arity)> allows_external_fun{};
};

struct Decoded {
    Term term;                 // none() for bad input, or too_large() past a limit of the system
    std::size_t used;          // bytes read; on failure, how far reading got
    std::string_view problem;  // on failure, such as "a map has a key twice"
};

// Reads one term, starting at its version byte, and ignores what follows it. The term keeps nothing
// of `bytes`.
Decoded decode(Arena& arena, AtomTable& atoms, std::string_view bytes, const Options& options = {});

// As decode(), but in steps between which the caller can yield. The bytes, and what it has built,
// must stay where they are meanwhile. A compressed term is inflated at the start of the first step.
class Decoding {
public:
    static std::unique_ptr<Decoding> begin(AtomTable& atoms, std::string_view bytes);
    virtual ~Decoding() = default;

    // Takes the steps that it uses off `steps`. Empty if there is more to do.
    virtual std::optional<Decoded> advance(Arena& arena, const Options& options,
                                           std::size_t& steps) = 0;
    // The parts of the list, tuple or map that it has to build next, in one go; or else 0.
    virtual std::size_t next_build() const = 0;
};

}  // namespace joist::external
