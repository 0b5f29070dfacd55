// Keeps a VM within its limit on memory.
//
// Each scheduler compares the MemoryMeter's total with the limit between steps, and the more often
// the less room is left. Past the limit, or when a process is waiting for room, one of them holds
// the others and takes these measures in turn, until memory is back within the limit:
//
//   1. It finishes freeing what ended processes have left, and gives free memory back.
//   2. It collects the processes, the largest first.
//   3. It resets ports whose owners have ended, if they hold much.
//   4. It takes a MemoryCensus, and kills the processes that are to blame.
//
// A killed process ends at its next slice. Until all have, nobody else is killed, unless memory
// goes on growing. One large request does not wait for any of this: see
// vm/interp/memory_requests.cpp.
#pragma once

#include <mutex>
#include <vector>

#include "sched/memory/literal_reclaimer.hpp"
#include "sched/memory/memory_census.hpp"
#include "sched/memory/memory_meter.hpp"
#include "sched/state/runtime_state.hpp"
#include "vm/native_api/native.hpp"

namespace joist {

class MemoryGuard {
public:
    MemoryGuard(RuntimeState& runtime, MemoryMeter& meter, const LiteralReclaimer& reclaimer)
        : runtime_(runtime), meter_(meter), reclaimer_(reclaimer) {}

    // Measures a process that is leaving for a dirty thread, where no census can read it.
    MemoryUsage held_on_leaving(const Process& process);

    // For any scheduler: the process has been killed, and has yet to end.
    bool is_doomed(Pid pid) const {
        return std::binary_search(doomed_.begin(), doomed_.end(), pid);
    }

    // Between two steps of that scheduler. Gives how much work it may do before it checks again.
    Reductions check(SchedulerState& own);

private:
    void intervene(SchedulerState& own, std::size_t bytes);
    // These run while the other schedulers are held.
    MemoryCensus take_census();
    void relieve(SchedulerState& own);
    void free_leftovers();
    // Whether the process has been sent to a dirty thread, and so must not be touched.
    bool is_away(Pid pid);
    void collect_until(SchedulerState& own, std::size_t enough);
    // Gives how much the ports that have been evicted will free.
    std::size_t evict_orphaned_ports(SchedulerState& own, std::size_t needed);
    void kill_culprits(SchedulerState& own, std::size_t wanted);

    RuntimeState& runtime_;
    MemoryMeter& meter_;
    const LiteralReclaimer& reclaimer_;
    // The signal that kills. It is a literal, so that a million of them share it.
    StoredTerm kill_order_;

    std::mutex mutex_;  // for the rest
    std::atomic<bool> needs_baseline_ = true;
    MemoryCensus::Baseline baseline_;
    // Sorted. They have been killed, but what they held may not have been freed yet. It changes
    // only while every scheduler is held.
    std::vector<Pid> doomed_;
    std::size_t doomed_ended_ = 0;  // this many of the first are known to have ended
    std::atomic<bool> has_doomed_ = false;
    bool has_asked_for_sweep_ = false;  // since the last verdict
    std::size_t bytes_at_census_ = 0;
    Instant next_census_{};
};

}  // namespace joist
