// The four queues of a scheduler: max, high, normal with low, and ports. One thread at a time may
// change them; any may read the lengths, which are then only a hint.
#pragma once

#include <algorithm>
#include <array>

#include "sched/queues/task_list.hpp"
#include "vm/assert.hpp"
#include "vm/counter.hpp"

namespace joist {

class PriorityQueues {
public:
    // How often a low process must reach the head of its queue before it runs.
    static constexpr std::uint8_t low_turns = 8;
    // Bounds the time for which a thief holds the lock.
    static constexpr std::size_t most_stolen = 100;

    static constexpr std::uint8_t turns_on_entry(Priority priority) {
        return priority == Priority::low ? low_turns : 1;
    }
    // Normal and low share a queue.
    static constexpr std::size_t queue_index(Priority priority) {
        return index_of(priority) - (priority >= Priority::low ? 1 : 0);
    }

    std::size_t length() const { return total_.get(); }
    std::size_t length(Priority priority) const { return lengths_[index_of(priority)].get(); }
    // The greatest that the length has been since the last call.
    std::size_t take_longest(Priority priority) {
        const std::size_t longest = std::max(longest_[index_of(priority)].get(), length(priority));
        longest_[index_of(priority)].set(0);
        return longest;
    }

    void push(TaskList tasks) {
        total_.add(tasks.size());
        while (Task* task = tasks.pop()) {
            const std::size_t index = index_of(task->priority);
            // A sender would queue one that is waiting a second time.
            JOIST_ASSERT(!task->inbox.is_waiting() && !task->inbox.is_closed());
            task->turns_to_wait = turns_on_entry(task->priority);
            queue_of(task->priority).push(*task);
            lengths_[index].add();
            if (lengths_[index].get() > longest_[index].get())
                longest_[index].set(lengths_[index].get());
        }
    }

    // Visits the first `most` of each queue.
    void each(auto visit, std::size_t most = SIZE_MAX) const {
        for (const TaskList& queue : queues_) queue.each(visit, most);
    }

    // Both give null if there is none.
    Task* pop_port() { return counted_out(queue_of(Priority::port).pop()); }
    Task* pop_process() {
        TaskList& queue = first_with_processes();
        Task* task = queue.pop();
        for (; task != nullptr && --task->turns_to_wait != 0; task = queue.pop()) queue.push(*task);
        return counted_out(task);
    }

    // The older half of the highest priority, rounded up so that a lone task can be stolen.
    TaskList take_half() {
        TaskList& processes = first_with_processes();
        TaskList& queue = processes.empty() ? queue_of(Priority::port) : processes;
        return counted_out(queue.split(std::min((queue.size() + 1) / 2, most_stolen)));
    }

    TaskList take_all(Priority priority) { return take_some(priority, length(priority), SIZE_MAX); }
    // Normal and low share a queue, so this finds nothing if the first is far back in it.
    TaskList take_one(Priority priority) { return take_some(priority, 1, most_stolen); }

    // Gives how many were ahead of it in its queue, or nothing if it is not here.
    std::optional<std::size_t> remove(Task& task) {
        for (TaskList& queue : queues_) {
            const std::optional<std::size_t> ahead = queue.remove(task);
            if (!ahead) continue;
            counted_out(&task);
            return ahead;
        }
        return std::nullopt;
    }
    // Undoes remove(). A low process keeps the turns that it has waited.
    void put_back(Task& task, std::size_t ahead) {
        JOIST_ASSERT(task.turns_to_wait != 0 && !task.inbox.is_waiting());
        total_.add();
        lengths_[index_of(task.priority)].add();
        queue_of(task.priority).insert(task, ahead);
    }

private:
    TaskList take_some(Priority priority, std::size_t most, std::size_t reach) {
        const auto has_priority = [priority](const Task& task) {
            return task.priority == priority;
        };
        return counted_out(queue_of(priority).extract(has_priority, most, reach));
    }

    TaskList& queue_of(Priority priority) { return queues_[queue_index(priority)]; }

    TaskList& first_with_processes() {
        if (!queue_of(Priority::max).empty()) return queue_of(Priority::max);
        return queue_of(queue_of(Priority::high).empty() ? Priority::normal : Priority::high);
    }

    Task* counted_out(Task* task) {
        if (task == nullptr) return nullptr;
        // A priority that had changed in the queue would show here.
        JOIST_ASSERT(length() != 0 && length(task->priority) != 0);
        total_.subtract();
        lengths_[index_of(task->priority)].subtract();
        return task;
    }

    TaskList counted_out(TaskList tasks) {
        for (TaskList rest = tasks; !rest.empty();) counted_out(rest.pop());
        return tasks;
    }

    Counter total_;
    std::array<Counter, priority_count> lengths_;
    std::array<TaskList, 4> queues_;
    std::array<Counter, priority_count> longest_;
};

}  // namespace joist
