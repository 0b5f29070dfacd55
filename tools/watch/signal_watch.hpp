// For as long as it lives, turns Ctrl-C into a stop of the VM, and SIGUSR1 into a table of its
// processes. It waits on threads of its own, so it works whatever the schedulers are doing, and
// must be made before any other thread is started.
#pragma once

#include <atomic>
#include <csignal>
#include <thread>

#include "sched/runtime.hpp"

namespace joist {

class SignalWatch {
public:
    enum class Stops : std::uint8_t { on_interrupt, on_terminate_too };

    explicit SignalWatch(Runtime& runtime, Stops stops = Stops::on_interrupt);
    SignalWatch(const SignalWatch&) = delete;
    SignalWatch& operator=(const SignalWatch&) = delete;
    ~SignalWatch();

private:
    void watch();
    void report();

    Runtime& runtime_;
    sigset_t watched_;
    std::atomic<bool> is_over_ = false;
    // A report may wait for a reader, and Ctrl-C must work meanwhile.
    std::atomic<unsigned> unanswered_{0};
    std::jthread reporter_;
    std::thread thread_;
};

}  // namespace joist
