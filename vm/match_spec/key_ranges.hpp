// The parts of an ordered table in which a match specification can find anything. The order of
// terms reads them from left to right, as the steps of a head do. So the keys that agree with the
// steps before a clause's first wildcard lie side by side, however deep that wildcard is. It must
// not outlast the program, and belongs to the same thread.
#pragma once

#include <span>
#include <vector>

#include "vm/ets/index.hpp"
#include "vm/match_spec/match_program.hpp"

namespace joist::ets {

class KeyRanges {
public:
    KeyRanges(const MatchProgram& program, std::size_t key_index, Direction direction);

    bool holds(Term key) const;
    // For a key that no range holds: the first object of the next range, or the first after where
    // that would be. Null if there is no further range. The lock of the index must be held.
    Object* seek_past(Term key, Index& index) const;

private:
    using Prefix = std::span<const HeadStep>;

    // Whether the key is met before every key that has the prefix.
    bool precedes(Term key, Prefix prefix) const;

    Direction direction_;
    std::vector<Prefix> prefixes_;
    bool holds_all_ = false;
};

}  // namespace joist::ets
