// The constants of a module. One thread fills a pool; after that any thread may read its terms.
#pragma once

#include "vm/term/arena.hpp"

namespace joist {

class LiteralPool final : private Arena {
public:
    LiteralPool() = default;
    ~LiteralPool() { release_handles(handles_); }

    // Where to build a term that is to become a literal.
    Arena& arena() { return *this; }

    // Marks a term built in arena(), and all its parts, as literal, in place. Parts that are
    // literals already are passed by. Use the result from then on.
    Term seal(Term term);

    // Where its terms lie.
    std::vector<std::span<const Term>> blocks() const;
    // With its large binaries.
    std::size_t bytes() const;
    // Each `fun M:F/A` that has been sealed.
    std::span<const Term> external_funs() const { return external_funs_; }

private:
    struct Block {
        std::unique_ptr<Term[]> words;
        std::size_t size;
    };

    void refill(std::size_t words) override;

    std::vector<Block> blocks_;
    std::vector<Term> external_funs_;
};

}  // namespace joist
