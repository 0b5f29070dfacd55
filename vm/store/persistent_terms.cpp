#include "vm/store/persistent_terms.hpp"
#include "vm/term/effort.hpp"

#include <mutex>

namespace joist {

Term PersistentTerms::get(Arena& arena, Term key) const {
    const std::shared_lock lock(mutex_);
    const auto found = entries_.find(key);
    return found == entries_.end() ? Term::none() : found->second.value.copy_to(arena);
}

Term PersistentTerms::all(Arena& arena) const {
    const std::shared_lock lock(mutex_);
    Term list = Term::nil();
    for (const auto& [key, entry] : entries_) {
        list =
            arena.cons(arena.tuple({entry.key.copy_to(arena), entry.value.copy_to(arena)}), list);
    }
    return list;
}

bool PersistentTerms::put(Copier& copier, Term key, Term value, bool replaces) {
    Entry entry{{copier, key}, {copier, value}};
    const std::unique_lock lock(mutex_);
    if (const auto found = entries_.find(key); found != entries_.end()) {
        if (same(found->second.value.view(), value)) return true;
        if (!replaces) return false;
        effort::commit();
        erase_locked(key);
    }
    effort::commit();
    if (retired_words_ < most_retired_words) entry.value.seal();
    const Term stored_key = entry.key.view();
    entries_.emplace(stored_key, std::move(entry));
    return true;
}

bool PersistentTerms::erase(Term key) {
    const std::unique_lock lock(mutex_);
    return erase_locked(key);
}

bool PersistentTerms::erase_locked(Term key) {
    const auto removed = entries_.extract(key);
    if (removed.empty()) return false;
    StoredTerm& value = removed.mapped().value;
    if (value.words() != 0 && !value.view().is_on_heap()) {
        retired_words_ += value.words() + (sizeof value + value.shared_bytes()) / sizeof(Term);
        retired_.push_back(std::move(value));
    }
    return true;
}

PersistentTerms::Totals PersistentTerms::totals() const {
    const std::shared_lock lock(mutex_);
    std::size_t bytes = 0;
    for (const auto& [key, entry] : entries_) {
        bytes += sizeof entry + (entry.key.words() + entry.value.words()) * sizeof(Term);
    }
    return {entries_.size(), bytes};
}

}  // namespace joist
