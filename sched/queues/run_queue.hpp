// PriorityQueues that any scheduler may add to and take from. The lock publishes a task's state to
// whoever takes it. Whoever adds to the queue of another scheduler must then wake that one: see
// Idlers.
#pragma once

#include <functional>
#include <mutex>

#include "sched/platform/observer.hpp"
#include "sched/queues/priority_queues.hpp"
#include "vm/spin_lock.hpp"

namespace joist {

class alignas(cache_line_bytes) RunQueue {
public:
    std::size_t length() const { return queues_.length(); }
    std::size_t length(Priority priority) const { return queues_.length(priority); }

    // Gives what `use` makes of the queues, under the lock.
    auto locked(auto use) {
        if (observer_ != nullptr) [[unlikely]]
            observer_->note_queue_lock(number_);
        const std::lock_guard lock(lock_);
        return use(queues_);
    }
    // For a VM with one thread.
    PriorityQueues& unlocked() { return queues_; }

    void push(TaskList tasks) {
        locked([&tasks](PriorityQueues& queues) { queues.push(tasks); });
    }
    // These two first add the tasks in `ready`, under the same hold of the lock.
    Task* pop_process(TaskList ready = {}) {
        return locked([&ready](PriorityQueues& queues) {
            queues.push(ready);
            return queues.pop_process();
        });
    }
    Task* pop_port(TaskList ready = {}) {
        return locked([&ready](PriorityQueues& queues) {
            queues.push(ready);
            return queues.pop_port();
        });
    }
    TaskList steal() {
        return length() == 0 ? TaskList() : locked(std::mem_fn(&PriorityQueues::take_half));
    }

    // The observer, which may be null, is told each time that the lock is taken.
    void set_observer(Observer* observer, std::size_t number) {
        observer_ = observer;
        number_ = number;
    }

private:
    Observer* observer_ = nullptr;
    std::size_t number_ = 0;
    SpinLock lock_;
    PriorityQueues queues_;
};

}  // namespace joist
