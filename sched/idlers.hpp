// Which schedulers are asleep, and how many are searching for work. Any scheduler may use it.
//
// A task is only ever put in the queue of the scheduler that made it ready, which is awake. So a
// missed wake-up cannot strand a task; it costs parallelism, and only until the busy scheduler's
// next step, when it looks again. The two counts can therefore be read without ordering.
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

#include "vm/spin_lock.hpp"

namespace joist {

class Idlers {
public:
    explicit Idlers(std::size_t schedulers) : schedulers_(schedulers) {}

    // At most half of the schedulers search at once.
    bool begin_search() {
        if (2 * searching_.load(std::memory_order_relaxed) >= schedulers_ - 1) return false;
        searching_.fetch_add(1, std::memory_order_relaxed);
        return true;
    }
    void end_search() { searching_.fetch_sub(1, std::memory_order_relaxed); }

    // If this makes all of them asleep and none expects I/O, calls `all_idle` before any can wake.
    void fall_asleep(std::size_t scheduler, bool expects_io, auto all_idle) {
        const std::lock_guard lock(mutex_);
        sleepers_.emplace(scheduler, expects_io);
        expecting_io_ += expects_io ? 1 : 0;
        sleeping_.store(sleepers_.size(), std::memory_order_relaxed);
        if (sleepers_.size() == schedulers_ && expecting_io_ == 0) all_idle();
    }

    // True if it had been chosen, and so is searching.
    bool wake_up(std::size_t scheduler) {
        const std::lock_guard lock(mutex_);
        return !remove(scheduler);
    }

    // A sleeper for the caller to wake, the lowest first, unless one is searching already.
    std::optional<std::size_t> choose_helper() {
        if (sleeping_.load(std::memory_order_relaxed) == 0 ||
            searching_.load(std::memory_order_relaxed) != 0) {
            return std::nullopt;
        }
        const std::lock_guard lock(mutex_);
        if (sleepers_.empty()) return std::nullopt;
        const std::size_t chosen = sleepers_.begin()->first;
        remove(chosen);
        searching_.fetch_add(1, std::memory_order_relaxed);
        return chosen;
    }

private:
    bool remove(std::size_t scheduler) {
        const auto removed = sleepers_.extract(scheduler);
        if (removed.empty()) return false;
        expecting_io_ -= removed.mapped() ? 1 : 0;
        sleeping_.store(sleepers_.size(), std::memory_order_relaxed);
        return true;
    }

    std::size_t schedulers_;
    alignas(cache_line_bytes) std::atomic<std::size_t> sleeping_ = 0;
    std::atomic<std::size_t> searching_ = 0;
    std::mutex mutex_;
    std::map<std::size_t, bool> sleepers_;  // whether each expects I/O
    std::size_t expecting_io_ = 0;
};

}  // namespace joist
