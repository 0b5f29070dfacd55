// What every thread that runs natives has, be it a scheduler or a dirty thread. Only that thread
// may use it, though any may read the counters.
#pragma once

#include <vector>

#include "vm/code/code_table.hpp"
#include "vm/counter.hpp"
#include "vm/ets/table_cache.hpp"
#include "vm/host/memory_budget.hpp"
#include "vm/host/time.hpp"
#include "vm/proc/signal.hpp"
#include "vm/term/atom_table.hpp"

namespace joist {

class Library;
struct SharedState;

struct Collection {
    Instant start;
    Duration took;
    std::size_t heap_words;  // afterwards
    std::size_t stack_words;
};

struct CollectionLog {
    Counter count;
    Counter freed_words;
    // Timing a collection can cost as much as a small one does.
    bool keeps_details = false;
    std::vector<Collection> details;
};

class Worker {
public:
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    AtomTable& atoms() { return atoms_; }
    CodeTable& code() { return code_; }
    SharedState& shared() { return shared_; }
    ets::TableCache& table_cache() { return table_cache_; }
    BlockCache& blocks() { return blocks_; }
    Copier& copier() { return copier_; }
    CollectionLog& collections() { return collections_; }

    virtual Library& library() = 0;
    virtual Instant now() = 0;
    virtual MemoryBudget& memory_budget() = 0;
    virtual std::vector<Pid> all_pids() = 0;

protected:
    Worker(AtomTable& atoms, CodeTable& code, SharedState& shared, BlockDepot& depot)
        : atoms_(atoms), code_(code), shared_(shared), blocks_(depot) {}
    ~Worker() = default;

private:
    AtomTable& atoms_;
    CodeTable& code_;
    SharedState& shared_;
    BlockCache blocks_;
    Copier copier_;
    CollectionLog collections_;
    ets::TableCache table_cache_;
};

}  // namespace joist
