// The constants of a module. One thread fills a pool; after that any thread may read its terms.
#pragma once

#include "vm/term/arena.hpp"

namespace joist {

class LiteralPool {
public:
    // Where to build a term that is to become a literal.
    Arena& arena() { return arena_; }

    // Marks a term built in arena(), and all its parts, as literal, in place. Parts that are
    // literals already are passed by. Use the result from then on.
    Term seal(Term term);

private:
    LooseArena arena_;
};

}  // namespace joist
