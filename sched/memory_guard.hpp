// Keeps a VM within its limit on memory, by killing the processes that hold the most.
//
// The total is of processes with their heaps, stacks and signals, of the large binaries that they
// have made, and of ETS tables. It is kept as things are allocated, so any scheduler can compare it
// with the limit between two steps. Only past the limit does one of them hold the others, and count
// what each process has. Nobody is killed for the rest of the total: persistent binaries, what is
// about to be freed, and what a dirty thread is making. A single large request does not wait for a
// count: see Machine::afford().
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "vm/proc/holdings.hpp"
#include "vm/proc/worker.hpp"
#include "vm/term/identity.hpp"

namespace joist {

class Runtime;
class Scheduler;

class MemoryGuard {
public:
    explicit MemoryGuard(Runtime& runtime) : runtime_(runtime) {}

    // For any thread.
    std::size_t process_bytes();
    MemoryUse use();

    // What to count a process as while it is on a dirty thread.
    Holdings held_on_leaving(const Process& process);

    // Between two steps of that scheduler.
    void check(Scheduler& scheduler);

    // The part of the processes' memory that dirty threads have allocated, less what they freed.
    std::atomic<std::int64_t> dirty_block_bytes = 0;

private:
    struct Holder {
        const Process* process;
        std::size_t bytes;
    };

    std::map<Pid, Holdings> count_timers_and_tables(Scheduler& scheduler);
    std::vector<Holder> count_holdings(Scheduler& scheduler);
    // False if the processes are within the limit.
    bool kill_largest(Scheduler& scheduler);

    Runtime& runtime_;
    std::mutex mutex_;
    std::set<Pid> doomed_;  // killed, but perhaps not yet ended
    std::size_t bytes_at_count_ = 0;
    Instant next_count_{};
};

}  // namespace joist
