// What processes and ports have in common: signals wake them, and they wait in run queues.
#pragma once

#include "vm/proc/inbox.hpp"

namespace joist {

// Ports count as a priority of their own, and are the only tasks that have it.
enum class Priority : std::uint8_t { max, high, normal, low, port };
constexpr std::size_t priority_count = 5;

constexpr std::size_t index_of(Priority priority) { return static_cast<std::size_t>(priority); }

struct Task {
    explicit Task(Priority first_priority) : priority(first_priority) {}

    Inbox inbox;
    // These two belong to the queue that the task is in.
    Task* next_in_queue = nullptr;
    std::uint8_t turns_to_wait = 0;
    Priority priority;  // changed only while it runs
};

}  // namespace joist
