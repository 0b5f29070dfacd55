// The tables of a VM, with their names, owners and heirs. Any scheduler may use it.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "vm/ets/table.hpp"
#include "vm/ets/table_cache.hpp"

namespace joist::ets {

struct Heir {
    Pid pid;
    std::optional<StoredTerm> data;  // without it, the heir is not told
};

// What changes seldom.
struct Particulars {
    std::shared_ptr<Table> table;
    std::optional<Heir> heir{};
    std::map<Pid, std::size_t> fixations{};
    std::int64_t fixed_at = 0;  // in native time
};

class Catalogue {
public:
    // `name` is any term. Null if there is no such table. Valid until the cache is next used.
    Table* find(Term name, TableCache& cache) {
        const bool is_atom = name.is_atom();
        if (!is_atom && !name.is_reference()) return nullptr;
        std::shared_ptr<Table>& guess =
            cache[scramble((is_atom ? name : name[0]).bits()) % cache.size()];
        const bool is_right = guess != nullptr && !guess->is_deleted.load() &&
                              (is_atom ? guess->options.is_named && guess->name.load() == name
                                       : guess->id == reference_id(name));
        if (!is_right) guess = look_up(name);
        return guess.get();
    }

    // Both are false if the name is taken.
    bool add(Particulars particulars);
    bool rename(Table& table, Term name);
    Contents remove(Table& table);

    // Of all tables, roughly.
    std::size_t bytes() const { return words_.load(std::memory_order_relaxed) * sizeof(Term); }

    // In the order of their ids.
    std::vector<std::shared_ptr<Table>> all();
    std::vector<std::shared_ptr<Table>> owned_by(Pid owner);

    // Calls `use` under the lock, unless the table has been deleted. It may change the owner.
    void with_particulars(Table& table, const std::function<void(Particulars&)>& use);

private:
    std::shared_ptr<Table> look_up(Term name);

    std::atomic<std::size_t> words_ = 0;
    std::mutex mutex_;
    std::map<ReferenceId, Particulars> by_id_;
    std::map<std::uint64_t, ReferenceId> by_name_;
    std::set<std::pair<Pid, ReferenceId>> by_owner_;
};

}  // namespace joist::ets
