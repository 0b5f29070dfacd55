#include "vm/store/persistent_terms.hpp"

#include <mutex>

#include "vm/term/effort.hpp"

namespace joist {

Term PersistentTerms::get(Term key) const {
    const std::shared_lock lock(mutex_);
    const auto found = entries_.find(key);
    return found == entries_.end() ? Term::none() : found->second.value.view();
}

Term PersistentTerms::all(Arena& arena) const {
    const std::shared_lock lock(mutex_);
    Term list = Term::nil();
    for (const auto& [key, entry] : entries_)
        list = arena.cons(arena.tuple({entry.key.copy_to(arena), entry.value.view()}), list);
    return list;
}

PersistentTerms::Entry::Entry(Copier& copier, Term its_key, Term its_value)
    : key(copier, its_key), value(copier, its_value) {
    value.seal();
    bytes = sizeof(Entry) + key.bytes() + value.bytes();
}

bool PersistentTerms::put(Entry entry, bool replaces) {
    JOIST_ASSERT(effort::is_committed());
    const Term key = entry.key.view();
    const std::unique_lock lock(mutex_);
    const auto found = entries_.find(key);
    if (found != entries_.end() && !replaces)
        return same(found->second.value.view(), entry.value.view());
    if (found != entries_.end()) erase_locked(key);
    bytes_ += entry.bytes;
    entries_.emplace(key, std::move(entry));
    return true;
}

bool PersistentTerms::erase(Term key) {
    JOIST_ASSERT(effort::is_committed());
    const std::unique_lock lock(mutex_);
    return erase_locked(key);
}

bool PersistentTerms::erase_locked(Term key) {
    const auto removed = entries_.extract(key);
    if (removed.empty()) return false;
    bytes_ -= removed.mapped().bytes;
    retired_.add(std::move(removed.mapped().value));
    return true;
}

std::size_t PersistentTerms::count() const {
    const std::shared_lock lock(mutex_);
    return entries_.size();
}

}  // namespace joist
