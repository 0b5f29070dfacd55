// What a scheduler has done since the start. It alone writes; any thread may read.
#pragma once

#include <array>

#include "vm/counter.hpp"
#include "vm/host/worker.hpp"
#include "vm/proc/task.hpp"
#include "vm/spin_lock.hpp"

namespace joist {

// Reads no clock while the scheduler goes from one task to the next.
class BusyTime {
public:
    bool is_busy() const { return (word_.load(std::memory_order_relaxed) & 1) != 0; }

    void set_busy(bool busy, Instant now) {
        const Duration total = until(now) - (busy ? now.time_since_epoch() : Duration());
        word_.store(total.count() * 2 + (busy ? 1 : 0), std::memory_order_relaxed);
    }

    Duration until(Instant now) const {
        const std::int64_t word = word_.load(std::memory_order_relaxed);
        return std::max(
            Duration(word >> 1) + ((word & 1) != 0 ? now.time_since_epoch() : Duration()),
            Duration());
    }

private:
    // The total, less the time at which it became busy if it is; then a bit for that.
    std::atomic<std::int64_t> word_ = 0;
};

struct alignas(cache_line_bytes) Activity {
    BusyTime busy;
    Counter reductions;
    std::array<Counter, priority_count> runs;
    Counter steals;
    Counter migrations;
    Counter sleeps;
};

}  // namespace joist
