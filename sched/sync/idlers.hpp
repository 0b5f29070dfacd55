// Which schedulers are asleep, and how many are searching for work. Any scheduler may use it.
//
// A scheduler that gives another something to do wakes it afterwards, and one that falls asleep
// looks for work once more. Both do so under the lock, so one of them sees what the other did.
//
// Asking for help is different: the spare task is in the queue of a scheduler that is awake. A
// missed wake-up costs only parallelism, until that scheduler's next step, so there the counts
// are read without ordering.
//
// A scheduler that is woken counts as searching from that moment, so that one spare task wakes one
// sleeper, not one for each step that passes while the first gets up.
//
// The lock orders everything that the sleepers did before whatever the last one does on finding
// that all are asleep.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "vm/assert.hpp"
#include "vm/spin_lock.hpp"

namespace joist {

class Idlers {
public:
    explicit Idlers(std::size_t schedulers) : schedulers_(schedulers) {}

    // At most half of the schedulers search at once, and none if all the others are asleep.
    bool begin_search() {
        if (sleeping_.load(std::memory_order_relaxed) + 1 >= schedulers_) return false;
        if (2 * searching_.load(std::memory_order_relaxed) >= schedulers_ - 1) return false;
        searching_.fetch_add(1, std::memory_order_relaxed);
        return true;
    }
    void end_search() {
        JOIST_ASSERT(searching_.load(std::memory_order_relaxed) != 0);
        searching_.fetch_sub(1, std::memory_order_relaxed);
    }

    // False if it `has_work` after all. If this makes all of them asleep and none expects I/O,
    // calls `all_idle` before any can wake.
    bool fall_asleep(std::size_t scheduler, bool expects_io, auto has_work, auto all_idle) {
        const std::lock_guard lock(mutex_);
        JOIST_ASSERT(scheduler < schedulers_ && !sleepers_.contains(scheduler));
        if (has_work()) return false;
        sleepers_.emplace(scheduler, expects_io);
        expecting_io_ += expects_io ? 1 : 0;
        note_sleepers();
        if (sleepers_.size() == schedulers_ && expecting_io_ == 0) all_idle();
        return true;
    }

    // Gives true if another scheduler had claimed or chosen it, so that it counts as searching.
    bool wake_up(std::size_t scheduler) {
        const std::lock_guard lock(mutex_);
        return !remove(scheduler);
    }

    // Gives true if that scheduler is asleep, and then the caller must wake it.
    bool claim_sleeper(std::size_t scheduler) {
        const std::lock_guard lock(mutex_);
        if (!remove(scheduler)) return false;
        searching_.fetch_add(1, std::memory_order_relaxed);
        return true;
    }

    // The lowest sleeper below `limit`, for the caller to wake, unless one is searching already.
    std::optional<std::size_t> choose_helper(std::size_t limit) {
        if (lowest_sleeper_.load(std::memory_order_relaxed) >= limit ||
            searching_.load(std::memory_order_relaxed) != 0) {
            return std::nullopt;
        }
        const std::lock_guard lock(mutex_);
        if (lowest_sleeper_.load(std::memory_order_relaxed) >= limit) return std::nullopt;
        const std::size_t chosen = sleepers_.begin()->first;
        remove(chosen);
        searching_.fetch_add(1, std::memory_order_relaxed);
        return chosen;
    }

private:
    void note_sleepers() {
        JOIST_ASSERT(expecting_io_ <= sleepers_.size());
        sleeping_.store(sleepers_.size(), std::memory_order_relaxed);
        lowest_sleeper_.store(sleepers_.empty() ? SIZE_MAX : sleepers_.begin()->first,
                              std::memory_order_relaxed);
    }

    bool remove(std::size_t scheduler) {
        const auto removed = sleepers_.extract(scheduler);
        if (removed.empty()) return false;
        expecting_io_ -= removed.mapped() ? 1 : 0;
        note_sleepers();
        return true;
    }

    std::size_t schedulers_;
    alignas(cache_line_bytes) std::atomic<std::size_t> lowest_sleeper_ = SIZE_MAX;
    std::atomic<std::size_t> sleeping_ = 0;
    std::atomic<std::size_t> searching_ = 0;
    std::mutex mutex_;
    std::map<std::size_t, bool> sleepers_;  // whether each expects I/O
    std::size_t expecting_io_ = 0;
};

}  // namespace joist
