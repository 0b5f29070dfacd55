// The words of one cons cell or box, and of a block that is packed with them. Any thread that may
// read a term may use these.
#pragma once

#include "vm/term/term.hpp"

namespace joist {

constexpr bool is_literal(Term term) { return term.is_pointer() && !term.is_on_heap(); }

// All the words of the part that a pointer leads to, with its header.
inline std::span<Term> words_of_part(Term pointer) {
    return {pointer.words(), pointer.is_cons() ? 2 : pointer.arity() + 1};
}

// Those that hold terms.
inline std::span<Term> terms_in_part(Term pointer) {
    if (pointer.is_cons()) return words_of_part(pointer);
    return holds_terms(pointer.kind()) ? pointer.fields() : std::span<Term>();
}

// Passes each pointer in the block to `on_pointer`, which may change it, and each box to `on_box`.
void scan_parts(std::span<Term> block, auto on_pointer, auto on_box) {
    for (std::size_t i = 0; i < block.size(); ++i) {
        if (block[i].is_pointer()) {
            on_pointer(block[i]);
        } else if (block[i].is_header()) {
            on_box(Term::box_at(&block[i]));
            if (!holds_terms(block[i].header_kind())) i += block[i].header_size();
        }
    }
}

}  // namespace joist
