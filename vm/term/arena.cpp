#include "vm/term/arena.hpp"

#include <algorithm>

namespace joist {

void LooseArena::refill(std::size_t words) {
    constexpr std::size_t first_chunk_words = 128;
    constexpr std::size_t most_doublings = 10;
    const std::size_t size =
        std::max(words, first_chunk_words << std::min(chunks_.size(), most_doublings));
    top_ = chunks_.emplace_back(std::make_unique_for_overwrite<Term[]>(size)).get();
    limit_ = top_ + size;
}

}  // namespace joist
