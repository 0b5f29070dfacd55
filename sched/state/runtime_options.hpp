// How the schedulers of a VM are configured. It is fixed before they start, so any thread may read
// it.
#pragma once

#include <vector>

#include "sched/ports/port_table.hpp"
#include "vm/interp/interpreter.hpp"

namespace joist {

// The three designs of run queue: see sched/policies.
enum class PolicyKind : std::uint8_t { per_scheduler, shared, single };

struct RuntimeOptions {
    static constexpr std::size_t most_schedulers = 1024;
    static constexpr std::size_t dirty_io_threads = 10;
    // Counting those that are stuck in a call, as on a pipe that nobody writes to.
    static constexpr std::size_t most_dirty_io_threads = 256;

    std::size_t max_processes = std::size_t{1} << 24;
    std::size_t max_memory = SIZE_MAX;  // see MemoryGuard
    InterpreterOptions interpreter{};
    PolicyKind policy = PolicyKind::per_scheduler;
    std::size_t online = 0;  // the schedulers that are online at the start; zero for all
    std::size_t max_ports = PortTable::highest_limit;
    std::size_t usable_cpus = 1;
    // Saves CPU time where work comes from sockets in short bursts: a scheduler that runs out of
    // work sleeps at once, and another is woken to help only after a long backlog.
    bool saves_cpu = false;
    std::vector<int> bindings{};   // a CPU for each scheduler, or none at all
    std::size_t trace_events = 0;  // how many each scheduler keeps
    // Of the processes that end, each scheduler remembers this many: those with most reductions.
    std::size_t busiest_kept = 0;
    // If there is one, each thread enrols with it, so it must outlast them. A simulation ignores
    // it.
    Profiler* profiler = nullptr;
};

}  // namespace joist
