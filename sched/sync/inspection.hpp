// Lets one thread read every process, by holding the schedulers between steps.
//
// A scheduler that is asked to pause does so at the start of its next step, under the lock, which
// publishes all that it has done. One that is stuck in a slice is not waited for beyond a moment:
// until that step ends it touches no process but the one that it is running and those that it has
// yet to launch, and their states say so.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "vm/assert.hpp"
#include "vm/spin_lock.hpp"

namespace joist {

class Inspection {
public:
    // Where one scheduler is.
    class alignas(cache_line_bytes) Record {
    public:
        // For that scheduler, before and after each slice.
        void set_in_slice(bool is_inside) {
            JOIST_ASSERT(is_in_slice_.load(std::memory_order_relaxed) != is_inside);
            is_in_slice_.store(is_inside, std::memory_order_release);
        }

    private:
        friend Inspection;

        std::atomic<bool> is_in_slice_ = false;
        bool is_held_ = false;  // under the lock
    };

    explicit Inspection(std::size_t schedulers) : records_(schedulers) {}

    // For schedulers and their runner.
    bool is_requested() const { return is_requested_.load(std::memory_order_acquire); }
    Record& record_of(std::size_t scheduler) { return records_[scheduler]; }
    // Returns once no inspection is requested.
    void pause(std::size_t scheduler) {
        JOIST_ASSERT(!records_[scheduler].is_in_slice_);
        std::unique_lock lock(mutex_);
        records_[scheduler].is_held_ = true;
        changed_.notify_all();
        changed_.wait(lock, [this] { return !is_requested(); });
        records_[scheduler].is_held_ = false;
    }
    // The scheduler will take no more steps on a thread of its own, and is never waited for again.
    void retire(std::size_t scheduler) {
        const std::lock_guard lock(mutex_);
        records_[scheduler].is_held_ = true;
        changed_.notify_all();
    }

    // For a thread that is not a scheduler's. `wake_all` ends the schedulers' sleep.
    void run(const std::function<void()>& wake_all, const std::function<void()>& inspect) {
        const std::lock_guard one_at_a_time(inspectors_);
        std::unique_lock lock(mutex_);
        JOIST_ASSERT(!is_requested());
        is_requested_.store(true);
        wake_all();
        const auto is_harmless = [](const Record& record) {
            return record.is_held_ || record.is_in_slice_.load();
        };
        while (!await_all_held(lock) && !std::ranges::all_of(records_, is_harmless)) {
        }
        inspect();
        is_requested_.store(false);
        changed_.notify_all();
    }

    // For a scheduler, between two steps. It gives up if another is inspecting, or one is stuck.
    void try_from(std::size_t scheduler, const std::function<void()>& wake_all,
                  const std::function<void()>& inspect) {
        JOIST_ASSERT(!records_[scheduler].is_in_slice_);
        const std::unique_lock one_at_a_time(inspectors_, std::try_to_lock);
        if (!one_at_a_time) return;
        std::unique_lock lock(mutex_);
        records_[scheduler].is_held_ = true;
        JOIST_ASSERT(!is_requested());
        is_requested_.store(true);
        wake_all();
        if (await_all_held(lock)) inspect();
        records_[scheduler].is_held_ = false;
        is_requested_.store(false);
        changed_.notify_all();
    }

private:
    bool await_all_held(std::unique_lock<std::mutex>& lock) {
        constexpr std::chrono::milliseconds patience{100};
        return changed_.wait_for(
            lock, patience, [this] { return std::ranges::all_of(records_, &Record::is_held_); });
    }

    alignas(cache_line_bytes) std::atomic<bool> is_requested_ = false;
    std::vector<Record> records_;
    alignas(cache_line_bytes) std::mutex inspectors_;
    std::mutex mutex_;
    std::condition_variable changed_;
};

}  // namespace joist
