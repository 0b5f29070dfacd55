// Interns atoms. Any thread may use a table; its atoms are valid for as long as it lives.
#pragma once

#include <deque>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "vm/term/atom.hpp"
#include "vm/term/limits.hpp"

namespace joist {

class AtomTable {
public:
    explicit AtomTable(std::size_t capacity = max_atoms);

    // `text` must be valid UTF-8. Gives too_large() if it is too long or the table is full.
    Term intern(std::string_view text);
    // Gives none() if there is no such atom yet.
    Term find(std::string_view text) const;

    std::size_t size() const;
    std::size_t capacity() const { return capacity_; }
    // What the entries and their texts take.
    std::size_t bytes() const;

private:
    struct Stored {
        std::string text;
        AtomEntry entry;
    };

    std::size_t capacity_;
    mutable std::shared_mutex mutex_;
    std::deque<Stored> stored_;
    std::unordered_map<std::string_view, Term> by_text_;
};

}  // namespace joist
