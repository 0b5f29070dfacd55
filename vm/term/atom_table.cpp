#include "vm/term/atom_table.hpp"

#include <utf8.h>

#include <mutex>

namespace joist {

AtomTable::AtomTable(std::size_t capacity) : capacity_(capacity) {
    for (const KnownAtom& known : known_atoms) {
        if (known.atom.is_atom()) by_text_.emplace(known.entry.text, known.atom);
    }
}

Term AtomTable::find(std::string_view text) const {
    const std::shared_lock lock(mutex_);
    const auto found = by_text_.find(text);
    return found == by_text_.end() ? Term::none() : found->second;
}

std::size_t AtomTable::size() const {
    const std::shared_lock lock(mutex_);
    return by_text_.size();
}

std::size_t AtomTable::bytes() const {
    const std::shared_lock lock(mutex_);
    std::size_t total = 0;
    for (const Stored& stored : stored_) total += sizeof stored + stored.text.size();
    return total;
}

Term AtomTable::intern(std::string_view text) {
    if (const Term atom = find(text); atom.is_value()) return atom;
    const auto characters = utf8::unchecked::distance(text.begin(), text.end());
    if (static_cast<std::size_t>(characters) > max_atom_characters) return Term::too_large();

    const std::unique_lock lock(mutex_);
    if (const auto raced = by_text_.find(text); raced != by_text_.end()) return raced->second;
    if (by_text_.size() >= capacity_) return Term::too_large();
    Stored& stored = stored_.emplace_back(Stored{std::string(text), {}});
    stored.entry = {stored.text, hash_atom_text(text)};
    const Term atom = Term::atom(std::bit_cast<std::uint64_t>(&stored.entry));
    by_text_.emplace(stored.entry.text, atom);
    return atom;
}

}  // namespace joist
