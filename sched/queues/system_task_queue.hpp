// The system tasks of one scheduler, such as freeing what an ended process held. Only that
// scheduler may use it, or another that holds it in an Inspection.
#pragma once

#include <atomic>
#include <deque>
#include <memory>

#include "vm/assert.hpp"
#include "vm/host/system_task.hpp"

namespace joist {

class SystemTaskQueue {
public:
    // `total` counts the tasks in the queues of all the schedulers.
    SystemTaskQueue(Host& host, std::atomic<std::size_t>& total) : host_(host), total_(total) {}

    bool empty() const { return tasks_.empty(); }

    void push(std::unique_ptr<SystemTask> task) {
        JOIST_ASSERT(task != nullptr);
        ++total_;
        tasks_.push_back(std::move(task));
    }

    // Gives the oldest task one turn.
    void take_turn() {
        JOIST_ASSERT(!empty() && total_ != 0);
        if (!tasks_.front()->take_turn(host_)) return;
        tasks_.pop_front();
        --total_;
    }

    // Runs to their end the tasks that only free memory.
    void finish_freeing() {
        total_ -= std::erase_if(tasks_, [this](const std::unique_ptr<SystemTask>& task) {
            if (task->sends_signals()) return false;
            while (!task->take_turn(host_)) {
            }
            return true;
        });
    }

private:
    Host& host_;
    std::atomic<std::size_t>& total_;
    std::deque<std::unique_ptr<SystemTask>> tasks_;
};

}  // namespace joist
