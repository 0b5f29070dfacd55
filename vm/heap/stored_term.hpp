// Terms that belong to no heap, such as the objects of a table. Copying one out only reads it, so
// any number of threads may do that at once.
#pragma once

#include <memory>
#include <utility>

#include "vm/heap/copier.hpp"
#include "vm/term/arena.hpp"

namespace joist {

// A term with all its parts side by side, in memory that is somebody else's to free.
struct FlatTerm {
    Term term = Term::nil();
    SharedHandle* handles = nullptr;
    std::size_t words = 0;

    // Must follow the copier's measure() of the term, which gave `words`.
    static FlatTerm write(Copier& copier, Term term, std::size_t words, Term* to) {
        SharedHandle* handles = copier.write({&term, 1}, to);
        return {term, handles, words};
    }

    Term copy_to(Arena& arena) const;
    // Makes it a literal, which heaps may then point to: see RetiredLiterals.
    void seal();
};

// It has its own copy of each literal in the term, and holds the Lambda of each closure. It may
// therefore be kept anywhere and for any time, whatever code is purged, until the VM ends.
class StoredTerm {
public:
    StoredTerm() = default;
    StoredTerm(Copier& copier, Term term);
    StoredTerm(StoredTerm&& other) noexcept { *this = std::move(other); }
    StoredTerm& operator=(StoredTerm&& other) noexcept {
        std::swap(flat_, other.flat_);
        std::swap(block_, other.block_);
        std::swap(has_closures_, other.has_closures_);
        return *this;
    }
    ~StoredTerm();

    // The result must not be put in a heap, since it lasts only as long as this does.
    Term view() const { return flat_.term; }
    std::size_t words() const { return flat_.words; }
    // Its size in memory, with the large binaries that it holds.
    std::size_t bytes() const {
        std::size_t total = words() * sizeof(Term);
        for (const SharedHandle* handle = flat_.handles; handle != nullptr; handle = handle->next) {
            total += handle->bytes->capacity;
        }
        return total;
    }
    Term copy_to(Arena& arena) const { return flat_.copy_to(arena); }
    void seal() { flat_.seal(); }

private:
    void absorb_literals();

    FlatTerm flat_;
    std::unique_ptr<Term[]> block_;
    bool has_closures_ = false;
};

// Copies a term into the arena. No other thread may be reading the term, since the copier marks it.
Term copy_term(Arena& arena, Copier& copier, Term term);

}  // namespace joist
