// Tells when every scheduler has moved on, so that what they could reach without a lock may be used
// again. BEAM calls this thread progress. A scheduler holds no such pointer from one step to the
// next. Each scheduler alone writes its own record; any thread may call advance() and oldest().
//
// Whoever unpublishes something then calls advance(), and keeps the epoch that it returns. At each
// step a scheduler acquires the current epoch and releases it into its own record. Once every
// record has reached the kept epoch, each scheduler has both finished the step in which it might
// have seen the thing, and learned that it is gone.
//
// A sleeping scheduler's record is `asleep`, later than any epoch. Waking, it first sets the record
// to zero, then reads the epoch; both are sequentially consistent, as are advance() and the reads
// in oldest(). So either the reclaimer sees it awake, or it sees the new epoch.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>
#include <vector>

#include "vm/assert.hpp"
#include "vm/spin_lock.hpp"

namespace joist {

class Epochs {
public:
    using Epoch = std::uint64_t;

    explicit Epochs(std::size_t schedulers) : records_(schedulers) {}

    void begin_step(std::size_t scheduler) {
        JOIST_ASSERT(!is_asleep(scheduler));
        records_[scheduler].seen.store(current_.load(), std::memory_order_release);
    }
    void fall_asleep(std::size_t scheduler) {
        JOIST_ASSERT(!is_asleep(scheduler));
        records_[scheduler].seen.store(asleep);
    }
    void wake_up(std::size_t scheduler) {
        JOIST_ASSERT(is_asleep(scheduler));
        records_[scheduler].seen.store(0);
        begin_step(scheduler);
    }

    Epoch advance() { return current_.fetch_add(1) + 1; }

    Epoch oldest() const {
        Epoch oldest = asleep;
        for (const Record& record : records_) oldest = std::min(oldest, record.seen.load());
        return oldest;
    }

private:
    static constexpr Epoch asleep = std::numeric_limits<Epoch>::max();

    struct alignas(cache_line_bytes) Record {
        std::atomic<Epoch> seen = 0;
    };

    bool is_asleep(std::size_t scheduler) const {
        return records_[scheduler].seen.load(std::memory_order_relaxed) == asleep;
    }

    alignas(cache_line_bytes) std::atomic<Epoch> current_ = 1;
    alignas(cache_line_bytes) std::vector<Record> records_;
};

}  // namespace joist
