// What a VM needs of a profiler. The profiler measures how much CPU time each thread uses, and the
// thread says where it went: see vm/interp/sampler.hpp.
#pragma once

#include <atomic>

#include "vm/host/time.hpp"
#include "vm/proc/call_stack.hpp"

namespace joist {

// The CPU time that a scheduler has used and not yet accounted for. At random moments, called
// *ticks*, the profiler's thread adds to it. The scheduler takes it as soon as it notices, and so
// learns what it was doing at the tick. It orders no other memory.
class OwedTime {
public:
    void add(Duration time) { word_.fetch_add(2 * time.count(), std::memory_order_relaxed); }
    Duration take() { return Duration(word_.fetch_and(1, std::memory_order_relaxed) / 2); }

    // The scheduler can hold this true itself, so that one test serves it for two purposes.
    bool wants_attention() const { return word_.load(std::memory_order_relaxed) != 0; }
    void hold_attention() { word_.fetch_or(1, std::memory_order_relaxed); }
    void release_attention() { word_.fetch_and(~Duration::rep{1}, std::memory_order_relaxed); }

private:
    std::atomic<Duration::rep> word_ = 0;  // twice the nanoseconds, plus one while it is held
};

// The profile of one thread, which alone may call it.
class ThreadProfile {
public:
    virtual void add_sample(const CallStack& stack, Duration time) = 0;
    // All the CPU time between these two calls goes to that stack, and no tick comes meanwhile.
    virtual void begin_timing(const CallStack& stack) = 0;
    virtual void end_timing() = 0;
    // The thread will do no more work for the VM.
    virtual void leave() = 0;

protected:
    ~ThreadProfile() = default;
};

class Profiler {
public:
    // Each thread calls this for itself, before it runs any code. A dirty thread times all its
    // jobs, and so passes null and gets no ticks.
    virtual ThreadProfile& enrol(OwedTime* owed) = 0;

protected:
    ~Profiler() = default;
};

}  // namespace joist
