// The work that one scheduler has sent to dirty threads and has yet to take back. A dirty thread
// may call only hand_back(). The rest is for that scheduler, or for another that holds it.
//
// 1. A process that is sent belongs to the DirtyQueue, then to a dirty thread, and then to the list
//    of finished jobs. It is *away* all that time, and no scheduler may touch it.
// 2. Each job comes back to the scheduler that sent it, exactly once.
// 3. The dirty thread wakes that scheduler after it has handed the job back.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "sched/dirty/dirty_queue.hpp"
#include "vm/proc/memory_usage.hpp"
#include "vm/spin_lock.hpp"

namespace joist {

class DirtyJobs {
public:
    explicit DirtyJobs(std::size_t scheduler) : scheduler_(scheduler) {}

    void send(Process& process, MemoryUsage held, DirtyQueue& queue);
    void send(std::shared_ptr<DirtyCall> call, DirtyQueue& queue);
    void hand_back(DirtyTicket ticket);
    std::vector<DirtyTicket> take_finished();

    bool has_any() const { return !away_.empty() || !calls_.empty(); }
    bool has_finished() const { return has_finished_.load(std::memory_order_relaxed); }
    // Whether some call is out whose caller is still alive.
    bool has_awaited_call() const;
    // The processes that are away, each with the memory that it held as it left.
    const std::map<Pid, MemoryUsage>& away() const { return away_; }

    void each_finished(auto visit) {
        const std::lock_guard lock(mutex_);
        for (const DirtyTicket& ticket : finished_) visit(ticket);
    }

private:
    const std::size_t scheduler_;
    std::map<Pid, MemoryUsage> away_;
    std::set<std::shared_ptr<DirtyCall>> calls_;

    // Dirty threads write these.
    alignas(cache_line_bytes) std::atomic<bool> has_finished_ = false;
    std::mutex mutex_;
    std::vector<DirtyTicket> finished_;
};

}  // namespace joist
