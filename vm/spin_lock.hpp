// A lock for a few instructions' work that other threads seldom want. Taking it is one exchange and
// releasing it a plain store, half of what a mutex costs.
#pragma once

#include <atomic>
#include <thread>

namespace joist {

// Keeps data that different threads write on different cache lines.
constexpr std::size_t cache_line_bytes = 64;

inline void spin_pause() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

class SpinLock {
public:
    void lock() {
        while (held_.exchange(true, std::memory_order_acquire)) wait();
    }
    // Gives up after some microseconds.
    bool try_lock_briefly() {
        for (int spins = 0; spins < brief_spins; ++spins) {
            if (!held_.load(std::memory_order_relaxed) &&
                !held_.exchange(true, std::memory_order_acquire))
                return true;
            spin_pause();
        }
        return false;
    }
    bool is_held() const { return held_.load(std::memory_order_acquire); }
    void unlock() { held_.store(false, std::memory_order_release); }

private:
    static constexpr int brief_spins = 512;

    // Yields the core in the end, since the holder may have been preempted by this very thread.
    [[gnu::noinline]] void wait() const {
        constexpr int spins_before_yielding = 64;
        for (int spins = 0; held_.load(std::memory_order_relaxed); ++spins) {
            spins < spins_before_yielding ? spin_pause() : std::this_thread::yield();
        }
    }

    std::atomic<bool> held_ = false;
};

}  // namespace joist
