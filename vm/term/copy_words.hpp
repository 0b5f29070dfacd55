// Copying a few words, as the collector and the copier do for nearly every term. A call to memmove
// would cost more than the copy.
#pragma once

#include <cstring>

#include "vm/term/term.hpp"

namespace joist {

// The ranges must not overlap.
[[gnu::always_inline]] inline void copy_words(const Term* from, std::size_t count, Term* to) {
    constexpr std::size_t pair = 2 * sizeof(Term);
    if (count > 4) {
        if (count > 8) {
            std::memcpy(to, from, count * sizeof(Term));
            return;
        }
        std::memcpy(to, from, 2 * pair);
        std::memcpy(to + count - 4, from + count - 4, 2 * pair);
        return;
    }
    // Word by word: these were often just written so, and a wider load would stall on them.
    if (count > 0) to[0] = from[0];
    if (count > 1) to[1] = from[1];
    if (count > 2) to[2] = from[2];
    if (count > 3) to[3] = from[3];
}

}  // namespace joist
