// Does the jobs of one dirty thread, which alone may use it. Like a scheduler, it starts no thread
// itself.
#pragma once

#include "sched/runtime.hpp"

namespace joist {

class DirtyWorker final : public Worker {
public:
    DirtyWorker(Runtime& runtime, DirtyThreadKind kind, std::size_t number);

    // Has the calling thread take part in a profile.
    void enrol(Profiler& profiler) { interpreter_.enrol(profiler, false); }

    // Waits for a job and does it. False once there will be no more.
    bool step();

    Library& library() override { return runtime_.library(); }
    Instant now() override;
    MemoryBudget& memory_budget() override;
    std::vector<Pid> all_pids() override { return runtime_.processes().pids(); }

private:
    // Tells the MemoryMeter what this thread has allocated and freed since the last call.
    void report_balance();

    Runtime& runtime_;
    DirtyThreadKind kind_;
    std::size_t number_;
    Interpreter interpreter_;
    std::int64_t reported_balance_ = 0;
};

}  // namespace joist
