// Runs each scheduler on a thread of its own, and starts dirty threads as they are needed. It
// also binds schedulers to CPUs. Only the thread that made it may use it.
#pragma once

#include <sched.h>

#include <atomic>
#include <mutex>
#include <system_error>
#include <thread>

#include "sched/runtime.hpp"

namespace joist {

class ThreadedRunner {
public:
    explicit ThreadedRunner(Runtime& runtime);
    ThreadedRunner(const ThreadedRunner&) = delete;
    ThreadedRunner& operator=(const ThreadedRunner&) = delete;
    // Waits for the dirty jobs that have begun.
    ~ThreadedRunner();

    // The calling thread is the first scheduler's. Returns once all schedulers have stopped. If a
    // thread that the VM needs cannot be started, it stops as a crash, and the report says why.
    void run();
    bool has_lacked_thread() const { return has_lacked_thread_; }

private:
    bool start_dirty(DirtyThreadKind kind, std::size_t number);
    void stop_for_want_of(std::string_view thread, const std::system_error& error);
    void run_scheduler(std::size_t index);
    void run_dirty(DirtyThreadKind kind, std::size_t number);

    Runtime& runtime_;
    cpu_set_t all_cpus_{};
    std::atomic<bool> has_lacked_thread_ = false;
    std::mutex mutex_;
    std::vector<std::jthread> dirty_threads_;
};

}  // namespace joist
