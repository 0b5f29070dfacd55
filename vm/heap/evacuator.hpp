// One pass of Cheney's copying algorithm. It needs no stack, so depth costs it nothing.
//
// A box that has moved has a pointer to its copy in place of its header. A cons cell that has moved
// has the marker `moved` as its head, and the pointer as its tail.
#pragma once

#include "vm/term/copy_words.hpp"
#include "vm/term/shared_bytes.hpp"
#include "vm/term/term.hpp"

namespace joist {

class Evacuator {
public:
    // Copies to `to`, and leaves alone whatever lies in `stays`.
    Evacuator(Term* to, std::span<const Term> stays)
        : scan_(to),
          top_(to),
          stays_start_(std::bit_cast<std::uint64_t>(stays.data())),
          stays_bytes_(stays.size_bytes()) {}

    // Each root must be given exactly once.
    void root(Term& slot) { forward(slot, top_); }

    // Copies all that the roots lead to, and gives the end of the copies.
    Term* finish() {
        Term* top = top_;
        for (Term* scan = scan_; scan < top; ++scan) {
            if (!scan->is_header()) {
                forward(*scan, top);
            } else if (!holds_terms(scan->header_kind())) {
                scan += scan->header_size();
            }
        }
        return top;
    }

    // After finish(): adds the handles of `chain` that survived to `survivors`, and releases the
    // others. Gives the bytes that the survivors hold.
    static std::size_t sweep(SharedHandle* chain, SharedHandle*& survivors) {
        std::size_t bytes = 0;
        for (; chain != nullptr; chain = chain->next) {
            if (chain->header.is_header()) {
                chain->bytes->release();
                continue;
            }
            SharedHandle* copy = SharedHandle::of(chain->header);
            copy->next = survivors;
            survivors = copy;
            bytes += copy->bytes->capacity;
        }
        return bytes;
    }

private:
    static constexpr Term moved = Term::marker(2);

    [[gnu::always_inline]] void forward(Term& slot, Term*& top) const {
        const Term term = slot;
        if (!term.is_on_heap() || term.bits() - stays_start_ < stays_bytes_) return;
        Term* from = term.words();
        const Term first = from[0];
        if (term.is_cons()) {
            if (first != moved) {
                top[0] = first;
                top[1] = from[1];
                from[0] = moved;
                from[1] = Term::cons_at(top);
                top += 2;
            }
            slot = from[1];
            return;
        }
        if (first.is_header()) {
            const std::size_t words = first.header_size() + 1;
            copy_words(from, words, top);
            from[0] = Term::box_at(top);
            top += words;
        }
        slot = from[0];
    }

    Term* scan_;
    Term* top_;
    std::uint64_t stays_start_;
    std::uint64_t stays_bytes_;
};

}  // namespace joist
