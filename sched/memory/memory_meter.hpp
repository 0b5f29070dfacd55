// How much memory a VM uses, and whether it may have more. Any thread may use it.
//
// There are two measures, and the larger is the total. One is counted as things are allocated:
// processes with their heaps, stacks and signals, large binaries, resources, tables, and what is
// permanent. It is exact at once, and the same in every simulated run. The other is the resident
// size, which misses nothing that any native, driver or library takes. It costs a system call, and
// so is read only as often as the VM could otherwise outgrow its limit unseen.
//
// Permanent memory is what killing a process does not free: atoms, code, persistent terms and the
// environment. Once the total has passed seven eighths of the limit, it may grow by only a
// thirty-second more. That stops a program that adds to it without end, yet lets others make an
// atom or load a module while some process is running away. A process that has added little may go
// a further thirty-second, so that the rest of the program can still start servers and stop.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>

#include "sched/platform/system_memory.hpp"
#include "sched/state/runtime_state.hpp"
#include "vm/host/memory_budget.hpp"
#include "vm/host/worker.hpp"

namespace joist {

class MemoryMeter final : public MemoryBudget {
public:
    // What a process has asked for in the slice or dirty job that it is in.
    struct Claim {
        std::size_t reserved = 0;  // by its latest request
        std::size_t taken = 0;     // by all of them
        std::size_t wanted = 0;    // while it waits for room
        Wait wait = Wait::none;
        bool is_collecting = false;
    };

    MemoryMeter(RuntimeState& runtime, std::size_t limit);

    // Called before the VM runs, to count the resident size too. A simulation does not call it, and
    // then atoms and code are left out as well, since its runs share those.
    void observe(SystemMemory& system);

    std::size_t process_bytes();
    std::size_t counted_bytes();
    // In total(), the resident size may be a little out of date. fresh_total() reads it anew.
    std::size_t total();
    std::size_t fresh_total();
    // Once in a while: gives the total, and sets from it how far permanent memory may grow. If the
    // reservations would take it past the ceiling, it includes them.
    std::size_t review();

    // Gives free memory back to the system. It takes long if there is much.
    void give_back();
    // For a scheduler that is about to sleep.
    void note_activity() {
        if (is_large_.load(std::memory_order_relaxed)) system_->note_activity();
    }

    std::size_t ceiling() const { return ceiling_; }
    std::map<Pid, Claim> claims();
    bool has_waiters() const { return waiters_.load(std::memory_order_relaxed) != 0; }
    void end_waits(const std::function<bool(Pid)>& is_over);
    // Returns once no dirty thread is copying a heap, which holds it twice for a moment.
    void await_collections();

    // MemoryBudget.
    std::size_t limit() const override { return limit_; }
    bool reserve(Pid pid, std::size_t bytes, Purpose purpose) override;
    void release(Pid pid) override;
    void settle(Pid pid) override;
    void begin_wait(Pid pid, std::size_t bytes) override;
    Wait poll_wait(Pid pid) override;
    void await_room(Pid pid, std::size_t bytes) override;
    bool admits_permanent(std::size_t additions) override;

    // The part of the processes' memory that dirty threads have allocated, less what they freed.
    std::atomic<std::int64_t> dirty_block_bytes = 0;

private:
    std::size_t permanent_bytes();
    std::size_t bytes_of_names_and_code();
    std::size_t charged_resident();
    void read_resident();
    // Under the lock. Null if the process has no claim.
    Claim* end_reservation(Pid pid);
    void bound_permanent(std::size_t bytes);
    void note_total(std::size_t bytes);

    RuntimeState& runtime_;
    const std::size_t limit_;
    const std::size_t ceiling_;
    SystemMemory* system_ = nullptr;
    std::atomic<bool> is_large_ = false;
    std::atomic<std::size_t> resident_ = 0;
    std::atomic<Instant> next_reading_{};
    std::atomic<std::size_t> permanent_bound_;

    std::mutex mutex_;
    std::condition_variable released_;
    std::map<Pid, Claim> claims_;
    std::size_t reserved_ = 0;  // in all of them
    std::atomic<std::size_t> waiters_ = 0;
};

}  // namespace joist
