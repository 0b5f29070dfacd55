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
    // Makes it a literal, which heaps may then point to: it can never be freed while they last.
    void seal();
};

class StoredTerm {
public:
    StoredTerm() = default;
    StoredTerm(Copier& copier, Term term);
    StoredTerm(StoredTerm&& other) noexcept { *this = std::move(other); }
    StoredTerm& operator=(StoredTerm&& other) noexcept {
        std::swap(flat_, other.flat_);
        std::swap(block_, other.block_);
        return *this;
    }
    ~StoredTerm() { release_handles(flat_.handles); }

    // To be read, never kept.
    Term view() const { return flat_.term; }
    std::size_t words() const { return flat_.words; }
    std::size_t shared_bytes() const {
        std::size_t bytes = 0;
        for (const SharedHandle* handle = flat_.handles; handle != nullptr; handle = handle->next) {
            bytes += handle->bytes->capacity;
        }
        return bytes;
    }
    Term copy_to(Arena& arena) const { return flat_.copy_to(arena); }
    void seal() { flat_.seal(); }

private:
    FlatTerm flat_;
    std::unique_ptr<Term[]> block_;
};

// For any term that this thread alone is reading.
Term copy_term(Arena& arena, Copier& copier, Term term);

}  // namespace joist
