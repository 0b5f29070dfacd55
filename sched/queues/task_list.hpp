// An intrusive list of tasks, first in, first out. One thread at a time may use it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "vm/assert.hpp"
#include "vm/proc/task.hpp"

namespace joist {

class TaskList {
public:
    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }

    void push(Task& task) {
        JOIST_ASSERT(empty() || last_ != &task);
        append({&task, &task, 1});
    }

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

    // Visits the first `most`.
    void each(auto visit, std::size_t most = SIZE_MAX) const {
        const Task* task = first_;
        for (std::size_t left = std::min(size_, most); left != 0;
             --left, task = task->next_in_queue)
            visit(*task);
    }

    // Removes the first `count`.
    TaskList split(std::size_t count) {
        JOIST_ASSERT(count <= size_);
        TaskList front;
        while (front.size() < count) front.push(*pop());
        return front;
    }

    // Removes up to `most` of those that are wanted, looking no further than `reach`.
    TaskList extract(auto is_wanted, std::size_t most, std::size_t reach) {
        TaskList taken;
        TaskList passed;
        for (; reach != 0 && taken.size() < most && !empty(); --reach) {
            Task& task = *pop();
            (is_wanted(task) ? taken : passed).push(task);
        }
        passed.append(*this);
        *this = passed;
        return taken;
    }

    // Gives how many were ahead of it, or nothing if it is not here.
    std::optional<std::size_t> remove(const Task& task) {
        std::size_t ahead = 0;
        for (const Task* at = first_; ahead != size_ && at != &task; at = at->next_in_queue)
            ++ahead;
        if (ahead == size_) return std::nullopt;
        TaskList front = split(ahead);
        pop();
        front.append(*this);
        *this = front;
        return ahead;
    }

    // Behind that many others, or at the end if there are fewer.
    void insert(Task& task, std::size_t ahead) {
        TaskList front = split(std::min(ahead, size_));
        front.push(task);
        front.append(*this);
        *this = front;
    }

    TaskList() = default;

private:
    TaskList(Task* first, Task* last, std::size_t size) : first_(first), last_(last), size_(size) {}

    Task* first_ = nullptr;
    Task* last_ = nullptr;
    std::size_t size_ = 0;
};

}  // namespace joist
