// What erlang:system_monitor/2 has asked to be told. Any scheduler may use it.
#pragma once

#include <atomic>
#include <mutex>
#include <utility>

#include "vm/term/identity.hpp"

namespace joist {

// A limit of zero is off.
struct MonitorSettings {
    Pid monitor = Pid::nobody();
    std::size_t long_gc_ms = 0;
    std::size_t long_schedule_ms = 0;
    std::size_t large_heap_words = 0;
    bool busy_port = false;
    bool busy_dist_port = false;
    // A mailbox counts as long once it reaches `long_mailbox` messages, until it is down to
    // `short_mailbox`.
    std::size_t short_mailbox = 0;
    std::size_t long_mailbox = 0;
};

class SystemMonitor {
public:
    // Schedulers keep a copy of the settings, and look at this to see whether it is stale.
    std::size_t version() const { return version_.load(std::memory_order_relaxed); }

    MonitorSettings get() {
        const std::lock_guard lock(mutex_);
        return settings_;
    }

    MonitorSettings exchange(const MonitorSettings& settings) {
        const std::lock_guard lock(mutex_);
        version_.fetch_add(1, std::memory_order_relaxed);
        return std::exchange(settings_, settings);
    }

private:
    std::atomic<std::size_t> version_ = 0;
    std::mutex mutex_;
    MonitorSettings settings_;
};

}  // namespace joist
