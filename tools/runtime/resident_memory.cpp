#include "tools/runtime/resident_memory.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstdio>

namespace joist {
namespace {

constexpr std::chrono::milliseconds time_between_looks{200};
constexpr std::size_t least_surplus_bytes = std::size_t{16} << 20;
// A VM that works in short bursts spends at most one part in this many on giving memory back.
constexpr int rests_per_giving_back = 50;

}  // namespace

ResidentMemory::ResidentMemory(MemoryMeter& meter) : meter_(meter) {
    // A sanitiser keeps what is freed, and adds much of its own.
#ifndef JOIST_SANITIZED
    statm_ = Descriptor(open("/proc/self/statm", O_RDONLY | O_CLOEXEC));
#endif
#ifdef __GLIBC__
    // malloc_trim() leaves the free end of each thread's arena alone, up to this size.
    constexpr std::size_t most_kept_bytes = std::size_t{16} << 20;
    mallopt(M_TRIM_THRESHOLD, static_cast<int>(std::min(meter.limit() / 128, most_kept_bytes)));
#endif
    meter.observe(*this);
}

ResidentMemory::~ResidentMemory() {
    {
        const std::lock_guard lock(mutex_);
        is_ending_ = true;
    }
    changed_.notify_one();
    if (thread_.joinable()) thread_.join();
}

std::size_t ResidentMemory::resident_bytes() {
    std::array<char, 128> text{};
    std::size_t resident = 0;
    std::size_t file_backed = 0;
    if (pread(statm_.number(), text.data(), text.size() - 1, 0) <= 0 ||
        std::sscanf(text.data(), "%*u %zu %zu", &resident, &file_backed) != 2)
        return 0;
    return (resident - file_backed) * static_cast<std::size_t>(getpagesize());
}

void ResidentMemory::trim() {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void ResidentMemory::note_activity() {
    if (was_active_.load(std::memory_order_relaxed) || was_active_.exchange(true)) return;
    const std::lock_guard lock(mutex_);
    changed_.notify_one();
    if (thread_.joinable() || is_ending_) return;
    try {
        thread_ = std::thread(&ResidentMemory::give_back_surpluses, this);
    } catch (const std::system_error& error) {
        spdlog::debug("free memory will be given back only near the limit: {}", error.what());
    }
}

std::size_t ResidentMemory::surplus_bytes() {
    const std::size_t resident = resident_bytes();
    return resident - std::min(resident, meter_.counted_bytes());
}

void ResidentMemory::give_back_surpluses() {
    using Clock = std::chrono::steady_clock;
    // The surplus that remained after memory was last given back. It is in use, though the VM does
    // not count it.
    std::size_t kept = 0;
    std::size_t previous = 0;
    Clock::time_point rested_at;
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, time_between_looks, [this] { return is_ending_; })) {
        lock.unlock();
        const bool is_idle = !was_active_.exchange(false);
        const std::size_t surplus = surplus_bytes();
        const std::size_t lasting = std::min(surplus, std::exchange(previous, surplus));
        kept = std::min(kept, surplus);
        const Clock::time_point start = Clock::now();
        const bool has_grown =
            lasting >= kept + std::max(least_surplus_bytes, meter_.counted_bytes() / 4);
        // Some of what was kept may have been freed since, which only trying shows.
        const bool is_worth_a_try = is_idle && surplus >= least_surplus_bytes;
        const bool gives_back = has_grown || (is_worth_a_try && start >= rested_at);
        if (gives_back) {
            meter_.give_back();
            kept = previous = surplus_bytes();
            rested_at = start + rests_per_giving_back * (Clock::now() - start);
        }
        lock.lock();
        if (is_idle && (gives_back || !is_worth_a_try))
            changed_.wait(lock, [this] { return is_ending_ || was_active_; });
    }
}

}  // namespace joist
