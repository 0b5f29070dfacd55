// The memory of this OS process, as the one VM that runs in it sees it. Any thread may use it.
//
// Once the VM has used much memory, a thread of its own gives what has been freed back to the
// system. It waits for a surplus to last, since a busy program would only fault it in again, and it
// sleeps for as long as the VM does.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "ports/system/descriptor.hpp"
#include "sched/memory/memory_meter.hpp"

namespace joist {

class ResidentMemory final : public SystemMemory {
public:
    explicit ResidentMemory(MemoryMeter& meter);
    ResidentMemory(const ResidentMemory&) = delete;
    ResidentMemory& operator=(const ResidentMemory&) = delete;
    ~ResidentMemory();

    std::size_t resident_bytes() override;
    void trim() override;
    void note_activity() override;

private:
    // What is resident beyond what the VM counts as in use.
    std::size_t surplus_bytes();
    void give_back_surpluses();

    MemoryMeter& meter_;
    // It stays open, so that the limit holds while the program has used up every descriptor.
    Descriptor statm_;
    std::atomic<bool> was_active_ = false;
    std::mutex mutex_;
    std::condition_variable changed_;
    bool is_ending_ = false;
    std::thread thread_;
};

}  // namespace joist
