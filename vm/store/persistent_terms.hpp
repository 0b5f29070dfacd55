// The terms of the module persistent_term. Any scheduler may use it.
//
// A value is a literal, so that reading it copies nothing. But heaps may then point to it, and it
// cannot be freed when it is replaced. Once a program has left `most_retired_words` behind in that
// way, its further values are copied out on each read, and freed like any other data.
#pragma once

#include <shared_mutex>
#include <unordered_map>
#include <vector>

#include "vm/heap/stored_term.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/hash.hpp"

namespace joist {

class PersistentTerms {
public:
    // Gives none() if there is no such key.
    Term get(Arena& arena, Term key) const;
    // As a list of {Key, Value}.
    Term all(Arena& arena) const;
    // False, changing nothing, if the key has another value and `replaces` is false.
    bool put(Copier& copier, Term key, Term value, bool replaces);
    bool erase(Term key);

    struct Totals {
        std::size_t count;
        std::size_t bytes;
    };
    Totals totals() const;

private:
    static constexpr std::size_t most_retired_words = std::size_t{8} << 20;

    struct Entry {
        StoredTerm key;
        StoredTerm value;
    };
    struct Hash {
        std::size_t operator()(Term key) const { return hash(key); }
    };
    struct Same {
        bool operator()(Term a, Term b) const { return same(a, b); }
    };

    bool erase_locked(Term key);

    mutable std::shared_mutex mutex_;
    std::unordered_map<Term, Entry, Hash, Same> entries_;
    std::vector<StoredTerm> retired_;
    std::size_t retired_words_ = 0;
};

}  // namespace joist
