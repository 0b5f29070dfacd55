// The Profiler of `joist run --profile`. A thread of its own wakes about 500 times a second, reads
// the CPU clock of each scheduler that is awake, and tells it how much it has used. It sends no
// signal, and reads nothing of the running code. It must outlast the VM's threads.
#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "tools/watch/stack_totals.hpp"
#include "vm/host/profiler.hpp"

namespace joist {

class CpuProfiler final : public Profiler {
public:
    static constexpr Duration mean_period = std::chrono::milliseconds(2);

    CpuProfiler();
    CpuProfiler(const CpuProfiler&) = delete;
    CpuProfiler& operator=(const CpuProfiler&) = delete;
    ~CpuProfiler();

    // Starts the ticks. Throws std::system_error if there can be no thread for them.
    void start();
    // Ends the ticks, and gives the samples of all threads. Those threads may still be at work. It
    // must be called before the VM is destroyed, by one thread at a time.
    StackTotals finish();

    ThreadProfile& enrol(OwedTime* owed) override;

private:
    class Thread;

    void tick_until_over();
    void end_ticks();

    std::mutex mutex_;  // it is taken before that of any Thread
    std::condition_variable changed_;
    bool is_over_ = false;
    std::vector<std::unique_ptr<Thread>> threads_;
    std::thread ticker_;
};

}  // namespace joist
