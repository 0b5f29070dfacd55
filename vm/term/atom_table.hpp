// Interns atoms. Any thread may use a table; its atoms are valid for as long as it lives.
#pragma once

#include <array>
#include <atomic>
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

    // Code may go an eighth past the capacity, so that a program that has filled the table can
    // still load the modules to report that with.
    enum class Use : bool { data, code };

    // `text` must be valid UTF-8. Gives too_large() if it is too long or the table is full.
    Term intern(std::string_view text, Use use = Use::code);
    // Gives none() if there is no such atom yet.
    Term find(std::string_view text) const;

    std::size_t size() const;
    std::size_t capacity() const { return capacity_; }
    // About what the entries, their texts and the index take.
    std::size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
    // Once the table takes that many bytes, it refuses new atoms for Use::data.
    void limit_bytes(std::size_t most) { most_bytes_.store(most, std::memory_order_relaxed); }

private:
    struct Stored {
        std::string text;
        AtomEntry entry;
    };

    using ByText = std::unordered_map<std::string_view, Term>;
    // The index is in this many parts, which grow one at a time, so that no growth holds the lock
    // for long.
    static constexpr std::size_t parts = 256;

    static std::size_t part_of(std::string_view text) { return hash_atom_text(text) % parts; }

    std::size_t capacity_;
    mutable std::shared_mutex mutex_;
    std::deque<Stored> stored_;
    std::array<ByText, parts> by_text_;
    std::size_t size_ = 0;
    std::size_t text_bytes_ = 0;
    std::atomic<std::size_t> bytes_ = 0;
    std::atomic<std::size_t> most_bytes_ = SIZE_MAX;
};

}  // namespace joist
