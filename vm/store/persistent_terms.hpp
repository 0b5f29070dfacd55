// The terms of the module persistent_term. Any scheduler may use it.
//
// A value is a literal, so that reading it copies nothing. Heaps may then point to it, so one that
// is replaced or erased goes to the RetiredLiterals.
#pragma once

#include <shared_mutex>
#include <unordered_map>

#include "vm/store/retired_literals.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/hash.hpp"

namespace joist {

class PersistentTerms {
public:
    // Copies of a key and its value. Making them may take long, and changes nothing.
    struct Entry {
        Entry(Copier& copier, Term its_key, Term its_value);

        StoredTerm key;
        StoredTerm value;
        std::size_t bytes;
    };

    explicit PersistentTerms(RetiredLiterals& retired) : retired_(retired) {}

    // Gives none() if there is no such key.
    Term get(Term key) const;
    // As a list of {Key, Value}.
    Term all(Arena& arena) const;
    // False, changing nothing, if the key has another value and `replaces` is false.
    bool put(Entry entry, bool replaces);
    bool erase(Term key);

    std::size_t count() const;
    // Of the present keys and values, with their large binaries. It takes no lock.
    std::size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }

private:
    struct Hash {
        std::size_t operator()(Term key) const { return hash(key); }
    };
    struct Same {
        bool operator()(Term a, Term b) const { return same(a, b); }
    };

    bool erase_locked(Term key);

    RetiredLiterals& retired_;
    mutable std::shared_mutex mutex_;
    std::unordered_map<Term, Entry, Hash, Same> entries_;
    std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace joist
