// The jobs that wait for a dirty thread of one kind, and those that are done. Any thread may use
// either class; their locks publish a job to the thread that takes it.
//
// 1. A thread is busy from pop() to finish(). It is also working, unless it counts as stuck.
// 2. At most `usual_threads` are working, so a burst of jobs does not become a burst of threads.
// 3. If jobs wait, and for a moment none is taken, all the threads that are working count as stuck
//    until they finish, and others take their places. There are never more than `most_threads`.
// 4. While jobs wait, some thread that is not busy is awake, starting, or timing that moment,
//    unless no more can be started.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "vm/interp/interpreter.hpp"

namespace joist {

// For a process with a DirtyJob, or else for a DirtyCall.
struct DirtyTicket {
    Process* process;
    std::size_t origin;  // the scheduler that it goes back to
    std::shared_ptr<DirtyCall> call{};
    // The dirty thread fills in the rest.
    std::size_t round = 0;  // how often the threads had been found stuck as it began
    DirtyKind kind = DirtyKind::cpu;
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

    // Waits for one. Empty once the queue is closed.
    std::optional<DirtyTicket> pop();
    // The thread must go on to pop() again.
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

// Whoever adds one must then rouse the scheduler.
class DirtyResults {
public:
    bool empty() const { return !has_any_.load(std::memory_order_relaxed); }

    void push(DirtyTicket ticket) {
        const std::lock_guard lock(mutex_);
        tickets_.push_back(std::move(ticket));
        has_any_.store(true, std::memory_order_relaxed);
    }

    void each(auto visit) {
        const std::lock_guard lock(mutex_);
        for (const DirtyTicket& ticket : tickets_) visit(ticket);
    }

    std::vector<DirtyTicket> take_all() {
        const std::lock_guard lock(mutex_);
        has_any_.store(false, std::memory_order_relaxed);
        return std::exchange(tickets_, {});
    }

private:
    std::atomic<bool> has_any_ = false;
    std::mutex mutex_;
    std::vector<DirtyTicket> tickets_;
};

}  // namespace joist
