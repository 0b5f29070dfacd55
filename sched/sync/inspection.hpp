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

#include "vm/spin_lock.hpp"

namespace joist {

class Inspection {
public:
    explicit Inspection(std::size_t schedulers) : places_(schedulers) {}

    // For schedulers and their runner.
    bool is_requested() const { return is_requested_.load(std::memory_order_acquire); }
    void set_in_slice(std::size_t scheduler, bool is_inside) {
        places_[scheduler].is_in_slice.store(is_inside, std::memory_order_release);
    }
    void pause(std::size_t scheduler) {
        std::unique_lock lock(mutex_);
        places_[scheduler].is_held = true;
        changed_.notify_all();
        changed_.wait(lock, [this] { return !is_requested(); });
        places_[scheduler].is_held = false;
    }
    // It will take no more steps.
    void retire(std::size_t scheduler) {
        const std::lock_guard lock(mutex_);
        places_[scheduler].is_held = true;
        changed_.notify_all();
    }

    // `wake_all` ends the schedulers' sleep.
    void run(const std::function<void()>& wake_all, const std::function<void()>& inspect) {
        const std::lock_guard one_at_a_time(inspectors_);
        std::unique_lock lock(mutex_);
        is_requested_.store(true);
        wake_all();
        const auto is_harmless = [](const Place& place) {
            return place.is_held || place.is_in_slice.load();
        };
        while (!await_all_held(lock) && !std::ranges::all_of(places_, is_harmless)) {
        }
        inspect();
        is_requested_.store(false);
        changed_.notify_all();
    }

    // For a scheduler, between two steps. It gives up if another is inspecting, or one is stuck.
    void try_from(std::size_t scheduler, const std::function<void()>& wake_all,
                  const std::function<void()>& inspect) {
        const std::unique_lock one_at_a_time(inspectors_, std::try_to_lock);
        if (!one_at_a_time) return;
        std::unique_lock lock(mutex_);
        places_[scheduler].is_held = true;
        is_requested_.store(true);
        wake_all();
        if (await_all_held(lock)) inspect();
        places_[scheduler].is_held = false;
        is_requested_.store(false);
        changed_.notify_all();
    }

private:
    bool await_all_held(std::unique_lock<std::mutex>& lock) {
        constexpr std::chrono::milliseconds patience{100};
        return changed_.wait_for(lock, patience,
                                 [this] { return std::ranges::all_of(places_, &Place::is_held); });
    }

    struct alignas(cache_line_bytes) Place {
        std::atomic<bool> is_in_slice = false;
        bool is_held = false;
    };

    alignas(cache_line_bytes) std::atomic<bool> is_requested_ = false;
    std::vector<Place> places_;
    alignas(cache_line_bytes) std::mutex inspectors_;
    std::mutex mutex_;
    std::condition_variable changed_;
};

}  // namespace joist
