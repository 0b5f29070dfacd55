// The tables of a VM, with their names, owners and heirs. Any scheduler may use it.
//
// Restartable code has it only as const. Each of the other functions commits, so that a refusal of
// memory cannot stop it half-way.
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

// What is known about a table besides its objects, and is kept under the lock of the Catalogue.
struct Metadata {
    std::shared_ptr<Table> table;
    std::optional<Heir> heir{};
    std::map<Pid, std::size_t> fixations{};  // how often each process has fixed the table
    std::int64_t fixed_at = 0;               // in native time
};

class Catalogue {
public:
    // `name` is any term. Null if there is no such table. Valid until the cache is next used.
    Table* find(Term name, TableCache& cache) const {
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

    // Both give false, and change nothing, if the name is taken.
    bool add(Metadata metadata);
    bool rename(Table& table, Term name);
    // Deletes the table, and hands back its objects to be freed.
    Contents remove(Table& table);

    // Roughly the memory of all tables.
    std::size_t bytes() const { return words_.load(std::memory_order_relaxed) * sizeof(Term); }

    // Both give the tables in the order of their ids.
    std::vector<std::shared_ptr<Table>> all() const;
    std::vector<std::shared_ptr<Table>> owned_by(Pid owner) const;
    // Whether some process has called ets:safe_fixtable/2 on it.
    bool is_fixed(const Table& table) const;

    // Calls `use` under the lock, unless the table has been deleted. It may change the owner.
    void with_metadata(Table& table, const std::function<void(Metadata&)>& use);

private:
    std::shared_ptr<Table> look_up(Term name) const;

    std::atomic<std::size_t> words_ = 0;
    mutable std::mutex mutex_;
    std::map<ReferenceId, Metadata> by_id_;
    std::map<std::uint64_t, ReferenceId> by_name_;
    std::set<std::pair<Pid, ReferenceId>> by_owner_;
};

}  // namespace joist::ets
