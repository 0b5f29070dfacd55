// Turns Ctrl-C into a stop of the VM, for as long as it lives. It waits on a thread of its own, so
// it works whatever the schedulers are doing, and must be made before any other thread is started.
#pragma once

#include <atomic>
#include <thread>

#include "sched/runtime.hpp"

namespace joist {

class InterruptWatch {
public:
    explicit InterruptWatch(Runtime& runtime);
    InterruptWatch(const InterruptWatch&) = delete;
    InterruptWatch& operator=(const InterruptWatch&) = delete;
    ~InterruptWatch();

private:
    std::atomic<bool> is_over_ = false;
    std::thread thread_;
};

}  // namespace joist
