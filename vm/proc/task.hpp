// What processes and ports have in common: signals wake them, and they wait in run queues.
#pragma once

#include "vm/proc/inbox.hpp"

namespace joist {

struct Task {
    enum class Kind : bool { process, port };

    explicit Task(Kind task_kind) : kind(task_kind) {}

    Inbox inbox;
    Task* next_in_queue = nullptr;  // belongs to the queue that the task is in
    const Kind kind;
};

}  // namespace joist
