// A scheduler's runnable tasks, first in, first out.
//
// Only the owner adds tasks; any scheduler may take them. A task that the owner makes ready during
// a slice waits in a private list until the slice ends. If it is then the only one, it runs without
// ever being shared: a chain of messages costs no lock, and wakes no other thread.
//
// The lock publishes a task's state to whoever takes it. `shared_size_` is only a hint to thieves;
// the owner can trust a zero, because nobody else adds.
#pragma once

#include <algorithm>
#include <mutex>

#include "vm/proc/task.hpp"
#include "vm/spin_lock.hpp"

namespace joist {

// For one thread at a time.
class TaskList {
public:
    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }

    void push(Task& task) { append({&task, &task, 1}); }

    void append(TaskList other) {
        if (other.empty()) return;
        (empty() ? first_ : last_->next_in_queue) = other.first_;
        last_ = other.last_;
        size_ += other.size_;
    }

    Task* pop() {
        if (empty()) return nullptr;
        --size_;
        return std::exchange(first_, first_->next_in_queue);
    }

    // Removes the first `count`.
    TaskList split(std::size_t count) {
        TaskList front;
        while (front.size() < count) front.push(*pop());
        return front;
    }

    TaskList() = default;

private:
    TaskList(Task* first, Task* last, std::size_t size) : first_(first), last_(last), size_(size) {}

    Task* first_ = nullptr;
    Task* last_ = nullptr;
    std::size_t size_ = 0;
};

class RunQueue {
public:
    // Bounds the time for which a thief holds the lock.
    static constexpr std::size_t most_stolen = 100;

    void push(Task& task) { fresh_.push(task); }
    void push(TaskList tasks) { fresh_.append(tasks); }
    std::size_t size() const { return fresh_.size() + shared_size(); }

    // Shares what was pushed since the last call, and takes the oldest task. Null if there is none.
    Task* pop() {
        if (shared_size() == 0 && fresh_.size() <= 1) return fresh_.pop();
        const std::lock_guard lock(lock_);
        shared_.append(std::exchange(fresh_, {}));
        Task* task = shared_.pop();
        shared_size_.store(shared_.size(), std::memory_order_relaxed);
        return task;
    }

    // For any thread.
    std::size_t shared_size() const { return shared_size_.load(std::memory_order_relaxed); }

    // For any thread: the older half, rounded up so that a lone task can be stolen.
    TaskList steal() {
        if (shared_size() == 0) return {};
        const std::lock_guard lock(lock_);
        const TaskList stolen = shared_.split(std::min((shared_.size() + 1) / 2, most_stolen));
        shared_size_.store(shared_.size(), std::memory_order_relaxed);
        return stolen;
    }

private:
    TaskList fresh_;
    alignas(cache_line_bytes) SpinLock lock_;
    std::atomic<std::size_t> shared_size_ = 0;
    TaskList shared_;
};

}  // namespace joist
