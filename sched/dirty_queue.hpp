// Processes that wait for a dirty thread of one kind, and those that are done. Any thread may use
// either class; their locks publish a process to the thread that takes it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "vm/interp/interpreter.hpp"

namespace joist {

enum class DirtyKind : std::uint8_t { cpu, io };

struct DirtyTicket {
    Process* process;
    std::size_t origin;  // the scheduler that it goes back to
    // The dirty thread fills in the rest.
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
    explicit DirtyQueue(std::size_t most_threads) : most_threads_(most_threads) {}

    std::size_t most_threads() const { return most_threads_; }
    // Threads start only when they are needed. It is called with a thread's number, under the lock.
    std::function<void(std::size_t)> start_thread;

    void push(DirtyTicket ticket) {
        const std::lock_guard lock(mutex_);
        tickets_.push_back(std::move(ticket));
        if (tickets_.size() > waiting_ && threads_ < most_threads_ && start_thread)
            start_thread(threads_++);
        changed_.notify_one();
    }

    bool empty() {
        const std::lock_guard lock(mutex_);
        return tickets_.empty();
    }

    void each(auto visit) {
        const std::lock_guard lock(mutex_);
        for (const DirtyTicket& ticket : tickets_) visit(*ticket.process);
    }

    bool has_busy_thread() {
        const std::lock_guard lock(mutex_);
        return waiting_ != threads_;
    }

    // Waits for one. Empty once the queue is closed.
    std::optional<DirtyTicket> pop() {
        std::unique_lock lock(mutex_);
        ++waiting_;
        changed_.wait(lock, [this] { return is_closed_ || !tickets_.empty(); });
        --waiting_;
        if (is_closed_) return std::nullopt;
        DirtyTicket ticket = std::move(tickets_.front());
        tickets_.pop_front();
        return ticket;
    }

    void close() {
        const std::lock_guard lock(mutex_);
        is_closed_ = true;
        changed_.notify_all();
    }

private:
    const std::size_t most_threads_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<DirtyTicket> tickets_;
    std::size_t threads_ = 0;
    std::size_t waiting_ = 0;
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
        for (const DirtyTicket& ticket : tickets_) visit(*ticket.process);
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
