// Decides when to free purged code and replaced persistent terms, and holds the other schedulers
// while a LiteralSweep does it. Any scheduler may use it, between two of its steps.
//
// A sweep reads all that processes and tables hold, so it waits until an eighth as much has been
// retired, which keeps its cost in proportion to the loading and storing that brought it about.
//
// A process that is at work on a dirty thread cannot be read, so a sweep also waits for a moment
// when there is none. Such work always ends. Once a sweep is long overdue, no more is sent there,
// and the natives that retire things wait too. A DirtyCall, which may never end, has its own copy
// of its terms, and so is not waited for.
//
// BEAM instead has each process copy out the literals that it holds, and stops nobody. That was
// rejected since it needs a test on every pointer that a send copies, and a copy of every literal
// that goes into a table.
#pragma once

#include <atomic>
#include <mutex>

#include "sched/memory/memory_meter.hpp"
#include "sched/state/runtime_state.hpp"
#include "vm/host/worker.hpp"

namespace joist {

class LiteralReclaimer {
public:
    LiteralReclaimer(RuntimeState& runtime, MemoryMeter& meter)
        : runtime_(runtime), meter_(meter) {}

    // Called when the RetiredLiterals want a sweep. It sweeps if that is worth it, and possible.
    void check(SchedulerState& own);
    // Called now and then. It asks for another sweep of what an earlier one found in use, or of
    // what was too little to bring one about.
    void review(SchedulerState& own);
    // While a sweep is overdue, long work should stay on its scheduler.
    bool is_overdue() const { return is_overdue_.load(std::memory_order_relaxed); }

private:
    enum class Attempt : std::uint8_t {
        swept,
        met_dirty_job,
        met_frozen_process,
        met_long_slice,
        lacked_memory
    };
    static constexpr Duration least_review_interval = std::chrono::milliseconds(250);

    Attempt attempt(SchedulerState& own);
    bool has_dirty_job();

    RuntimeState& runtime_;
    MemoryMeter& meter_;
    std::atomic<bool> is_overdue_ = false;
    std::mutex mutex_;
    Instant next_attempt_{};
    Instant next_review_{};
    Duration review_interval_ = least_review_interval;
};

}  // namespace joist
