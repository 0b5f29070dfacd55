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

bool PersistentTerms::put(Copier& copier, Term key, Term value, bool replaces) {
    if (const Term present = get(key); present.is_value() && same(present, value)) return true;
    Entry entry{{copier, key}, {copier, value}, 0};
    entry.value.seal();
    entry.bytes = sizeof entry + entry.key.bytes() + entry.value.bytes();
    const std::unique_lock lock(mutex_);
    const auto found = entries_.find(key);
    if (found != entries_.end() && !replaces) return same(found->second.value.view(), value);
    effort::commit();
    if (found != entries_.end()) erase_locked(key);
    bytes_ += entry.bytes;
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
    effort::commit();
    bytes_ -= removed.mapped().bytes;
    retired_.add(std::move(removed.mapped().value));
    return true;
}

std::size_t PersistentTerms::count() const {
    const std::shared_lock lock(mutex_);
    return entries_.size();
}

}  // namespace joist
