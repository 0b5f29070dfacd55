// For as long as it lives, turns Ctrl-C into a stop of the VM, SIGUSR1 into a table of its
// processes, and the signals that the program handles into calls of joist_signals:deliver/1. It
// waits on threads of its own, so it works whatever the schedulers are doing, and must be made
// before any other thread is started.
//
// The signals are blocked in every thread and taken with sigwait(). The kernel keeps a blocked
// signal even for process 1, where it drops one that has no handler.
#pragma once

#include <atomic>
#include <csignal>
#include <functional>
#include <thread>

#include "sched/runtime.hpp"

namespace joist {

class SignalWatch {
public:
    // With `on_interrupt`, SIGTERM goes to the program, which may also call os:set_signal/2.
    enum class Stops : std::uint8_t { on_interrupt, on_terminate_too };

    // Both are optional, and are called on the watch's thread.
    struct Hooks {
        // It is offered each signal that would stop the VM. If it gives true, it has had the
        // program begin to end by itself, and the VM goes on.
        std::function<bool()> winds_down{};
        // If the VM does not stop soon after Ctrl-C, the watch calls this and ends the OS process.
        // The destructor then never returns.
        std::function<void()> before_forced_exit{};
    };

    explicit SignalWatch(Runtime& runtime);
    SignalWatch(Runtime& runtime, Stops stops, Hooks hooks);
    SignalWatch(const SignalWatch&) = delete;
    SignalWatch& operator=(const SignalWatch&) = delete;
    ~SignalWatch();

private:
    void watch();
    // False if the signal stops the VM.
    bool respond_to(int signal);
    void report();

    Runtime& runtime_;
    const Stops stops_;
    const Hooks hooks_;
    sigset_t watched_;
    std::atomic<bool> is_over_ = false;
    // A report may wait for a reader, and Ctrl-C must work meanwhile.
    std::atomic<unsigned> unanswered_{0};
    std::jthread reporter_;
    std::thread thread_;
};

}  // namespace joist
