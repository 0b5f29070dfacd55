// Erlang's two portable hashes. Programs store their values and compare them across machines, so
// every constant and quirk is fixed. Pids, ports, references and closures hash by Joist's own
// numbering. Any thread that may read a term may hash it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "vm/term/term.hpp"

namespace joist {

struct PortableHash {
    std::uint32_t value;
    std::size_t steps;  // the work done: parts of the term, and words of raw data
};

// All 32 bits of erlang:phash2 and erlang:phash. Empty past max_visited_parts steps.
std::optional<PortableHash> phash2(Term term);
std::optional<PortableHash> phash(Term term);

}  // namespace joist
