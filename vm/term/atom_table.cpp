#include "vm/term/atom_table.hpp"

#include <utf8.h>

#include <mutex>

#include "vm/term/effort.hpp"

namespace joist {

AtomTable::AtomTable(std::size_t capacity) : capacity_(capacity) {
    for (const KnownAtom& known : known_atoms) {
        const std::string_view text = known.entry.text;
        if (known.atom.is_atom() && by_text_[part_of(text)].emplace(text, known.atom).second)
            ++size_;
    }
}

Term AtomTable::find(std::string_view text) const {
    const std::shared_lock lock(mutex_);
    const ByText& part = by_text_[part_of(text)];
    const auto found = part.find(text);
    return found == part.end() ? Term::none() : found->second;
}

std::size_t AtomTable::size() const {
    const std::shared_lock lock(mutex_);
    return size_;
}

Term AtomTable::intern(std::string_view text, Use use) {
    if (const Term atom = find(text); atom.is_value()) return atom;
    const auto characters = utf8::unchecked::distance(text.begin(), text.end());
    if (static_cast<std::size_t>(characters) > max_atom_characters) return Term::too_large();

    const std::unique_lock lock(mutex_);
    ByText& part = by_text_[part_of(text)];
    if (const auto raced = part.find(text); raced != part.end()) return raced->second;
    const std::size_t room = capacity_ + (use == Use::code ? capacity_ / 8 : 0);
    if (size_ >= room || text_bytes_ >= room * max_mean_atom_bytes) return Term::too_large();
    if (use == Use::data && bytes_ >= most_bytes_) return Term::too_large();
    // A node and a bucket of the index, and the allocator's headers.
    constexpr std::size_t index_bytes = 72;
    // The table must not be left half changed for want of memory.
    const effort::Uninterrupted uninterrupted;
    ++size_;
    text_bytes_ += text.size();
    bytes_ += sizeof(Stored) + index_bytes + text.size();
    Stored& stored = stored_.emplace_back(Stored{std::string(text), {}});
    stored.entry = {stored.text, hash_atom_text(text)};
    const Term atom = Term::atom(std::bit_cast<std::uint64_t>(&stored.entry));
    part.emplace(stored.entry.text, atom);
    return atom;
}

}  // namespace joist
