// Keeps the number of processes within its limit, exactly, without a counter that every spawn and
// exit would fight over. The right to one process is a credit, which is always in exactly one
// place: the reserve, a scheduler's share, or a live process. Credits move between the first two
// only under the lock. Any scheduler may use it, under its own index.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "vm/spin_lock.hpp"

namespace joist {

class ProcessQuota {
public:
    ProcessQuota(std::size_t limit, std::size_t schedulers)
        : limit_(limit), reserve_(limit), shares_(schedulers) {}

    std::size_t limit() const { return limit_; }

    bool take(std::size_t scheduler) {
        std::atomic<std::size_t>& credits = shares_[scheduler].credits;
        std::size_t held = credits.load(std::memory_order_relaxed);
        while (held != 0) {
            if (credits.compare_exchange_weak(held, held - 1, std::memory_order_relaxed))
                return true;
        }
        return refill(credits);
    }

    void give_back(std::size_t scheduler) {
        shares_[scheduler].credits.fetch_add(1, std::memory_order_relaxed);
    }

    std::size_t in_use() {
        const std::lock_guard lock(mutex_);
        std::size_t unused = reserve_;
        for (const Share& share : shares_) unused += share.credits.load(std::memory_order_relaxed);
        return limit_ - std::min(unused, limit_);
    }

private:
    static constexpr std::size_t batch = 256;

    struct alignas(cache_line_bytes) Share {
        std::atomic<std::size_t> credits = 0;
    };

    bool refill(std::atomic<std::size_t>& credits) {
        const std::lock_guard lock(mutex_);
        if (reserve_ == 0) {
            for (Share& share : shares_)
                reserve_ += share.credits.exchange(0, std::memory_order_relaxed);
        }
        if (reserve_ == 0) return false;
        const std::size_t taken = std::min(reserve_, batch);
        reserve_ -= taken;
        credits.fetch_add(taken - 1, std::memory_order_relaxed);
        return true;
    }

    std::size_t limit_;
    std::mutex mutex_;
    std::size_t reserve_;
    std::vector<Share> shares_;
};

}  // namespace joist
