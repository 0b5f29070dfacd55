// The jobs that wait for a dirty thread of one kind, CPU or I/O. Any thread may use it; its lock
// publishes a job to the thread that takes it. DirtyJobs is the way back to the scheduler.
//
// 1. A thread is busy from pop() to finish(). It is also working, unless it counts as stuck.
// 2. At most `usual_threads` are working, so a burst of jobs does not become a burst of threads.
// 3. If jobs wait, and for a moment none is taken, all the threads that are working count as stuck
//    until they finish, and others take their places. There are never more than `most_threads`.
// 4. While jobs wait, some thread that is not busy is awake, starting, or timing that moment,
//    unless no more can be started.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "vm/interp/interpreter.hpp"

namespace joist {

// One job: either a process that has a DirtyJob, or a DirtyCall. The other pointer is null.
struct DirtyTicket {
    // The process that the job is for.
    Pid pid() const { return call != nullptr ? call->caller : process->pid; }

    Process* process;
    std::size_t origin;  // the scheduler that it goes back to
    std::shared_ptr<DirtyCall> call{};
    // The dirty thread fills in the rest.
    std::size_t round = 0;  // how often the threads had been found stuck as it began
    DirtyThreadKind kind = DirtyThreadKind::cpu;
    std::size_t thread = 0;
    Instant start{};
    Duration took{};
    Slice slice{};
    std::size_t freed_words = 0;
    std::vector<Collection> collections{};
};

class DirtyQueue {
public:
    DirtyQueue(std::size_t usual_threads, std::size_t most_threads)
        : usual_threads_(usual_threads), most_threads_(most_threads) {}

    std::size_t usual_threads() const { return usual_threads_; }
    // Threads start only when they are needed. It is called with a thread's number, under the lock,
    // and gives false if that thread cannot be started.
    std::function<bool(std::size_t)> start_thread;

    void push(DirtyTicket ticket);

    bool empty() {
        const std::lock_guard lock(mutex_);
        return tickets_.empty();
    }

    void each(auto visit) {
        const std::lock_guard lock(mutex_);
        for (const DirtyTicket& ticket : tickets_) visit(ticket);
    }

    bool has_busy_thread() {
        const std::lock_guard lock(mutex_);
        return busy_ != 0;
    }

    // Waits for a job. Gives nothing once the queue is closed.
    std::optional<DirtyTicket> pop();
    // Called by the thread that has done the job, which must then call pop() again.
    void finish(const DirtyTicket& ticket);

    void close() {
        const std::lock_guard lock(mutex_);
        is_closed_ = true;
        changed_.notify_all();
    }

private:
    void call_threads();
    void await_room(std::unique_lock<std::mutex>& lock);

    const std::size_t usual_threads_;
    const std::size_t most_threads_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<DirtyTicket> tickets_;
    std::size_t threads_ = 0;
    std::size_t busy_ = 0;
    std::size_t working_ = 0;
    std::size_t taken_ = 0;
    std::size_t round_ = 0;
    bool is_closed_ = false;
};

}  // namespace joist
