// The running process's large requests for memory, which are put to the MemoryBudget before they
// are met. Slower growth is for the scheduler to find: see MemoryGuard. Only the thread that runs
// the process touches this.
//
// A request that would pass the limit is abandoned if its code is restartable (vm/term/effort.hpp).
// On a dirty thread the process then collects its own garbage, tries again, and if need be waits
// while the guard makes room. A DirtyCall simply blocks meanwhile. A request that cannot wait, or
// has waited, may go up to the ceiling. Past that the process is killed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "vm/host/memory_budget.hpp"

namespace joist {

class Machine;

class MemoryRequests {
public:
    // What code on a dirty thread does when there is no room below the limit.
    enum class Patience : std::uint8_t { none, restarts, blocks };

    explicit MemoryRequests(Machine& machine) : machine_(machine) {}

    // Throws effort::Abandoned if the memory cannot be had.
    void request(std::size_t bytes);
    // Says whether it can be had, and if so claims it.
    bool reserve(std::size_t bytes, MemoryBudget::Purpose purpose);

    // Whether the budget has been asked during this slice or dirty job, at the end of which the
    // claim must be taken, and settled or released.
    bool has_claim() const { return has_claim_; }
    bool take_claim() { return has_claim_ && std::exchange(has_claim_, false); }

    // On a dirty thread, before and after each attempt at some work.
    void begin_attempt(Patience patience) {
        patience_ = patience;
        asked_bytes_ = 0;
    }
    void end_attempt() { patience_ = Patience::none; }
    // How much memory the latest attempt asked for.
    std::size_t asked_bytes() const { return asked_bytes_; }

private:
    Machine& machine_;
    bool has_claim_ = false;
    Patience patience_ = Patience::none;
    std::size_t asked_bytes_ = 0;
};

}  // namespace joist
