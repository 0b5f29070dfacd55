#include "vm/ets/catalogue.hpp"

namespace joist::ets {

std::shared_ptr<Table> Catalogue::look_up(Term name) const {
    const std::lock_guard lock(mutex_);
    const auto named = by_name_.find(name.bits());
    if (name.is_atom() && named == by_name_.end()) return nullptr;
    const auto found = by_id_.find(name.is_atom() ? named->second : reference_id(name));
    return found == by_id_.end() ? nullptr : found->second.table;
}

bool Catalogue::add(Metadata metadata) {
    const effort::Commit commit;
    Table& table = *metadata.table;
    const std::lock_guard lock(mutex_);
    if (table.options.is_named && !by_name_.emplace(table.name.load().bits(), table.id).second) {
        return false;
    }
    for (Stripe& stripe : table.stripes()) stripe.report_to(words_);
    words_ += table.own_words();
    by_owner_.emplace(table.owner.load(), table.id);
    by_id_.emplace(table.id, std::move(metadata));
    JOIST_ASSERT(by_owner_.size() == by_id_.size() && by_name_.size() <= by_id_.size());
    return true;
}

bool Catalogue::rename(Table& table, Term name) {
    const effort::Commit commit;
    const std::lock_guard lock(mutex_);
    if (table.is_deleted) return false;
    if (table.options.is_named) {
        if (!by_name_.emplace(name.bits(), table.id).second) return false;
        by_name_.erase(table.name.load().bits());
    }
    table.name = name;
    return true;
}

Contents Catalogue::remove(Table& table) {
    const effort::Commit commit;
    std::unique_lock lock(mutex_);
    if (table.is_deleted.exchange(true)) return {};
    words_ -= table.own_words();
    if (table.options.is_named) by_name_.erase(table.name.load().bits());
    by_owner_.erase({table.owner.load(), table.id});
    const auto removed = by_id_.extract(table.id);
    JOIST_ASSERT(!removed.empty() && by_owner_.size() == by_id_.size());
    lock.unlock();
    return table.clear<SpinLock>();
}

std::vector<std::shared_ptr<Table>> Catalogue::all() const {
    const std::lock_guard lock(mutex_);
    constexpr std::size_t steps_per_table = 16;
    effort::expect(by_id_.size() * steps_per_table);
    std::vector<std::shared_ptr<Table>> tables;
    for (const auto& [id, metadata] : by_id_) tables.push_back(metadata.table);
    return tables;
}

std::vector<std::shared_ptr<Table>> Catalogue::owned_by(Pid owner) const {
    const std::lock_guard lock(mutex_);
    std::vector<std::shared_ptr<Table>> tables;
    for (auto at = by_owner_.lower_bound({owner, ReferenceId::none});
         at != by_owner_.end() && at->first == owner; ++at) {
        tables.push_back(by_id_.at(at->second).table);
    }
    return tables;
}

bool Catalogue::is_fixed(const Table& table) const {
    const std::lock_guard lock(mutex_);
    const auto found = by_id_.find(table.id);
    return found != by_id_.end() && !found->second.fixations.empty();
}

void Catalogue::with_metadata(Table& table, const std::function<void(Metadata&)>& use) {
    const effort::Commit commit;
    const std::lock_guard lock(mutex_);
    const auto found = by_id_.find(table.id);
    if (found == by_id_.end()) return;
    by_owner_.erase({table.owner.load(), table.id});
    use(found->second);
    by_owner_.emplace(table.owner.load(), table.id);
}

}  // namespace joist::ets
