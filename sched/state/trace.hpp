// The latest events on one scheduler, which alone may add to them.
#pragma once

#include <vector>

#include "vm/host/worker.hpp"
#include "vm/proc/task.hpp"
#include "vm/term/identity.hpp"

namespace joist {

struct TraceEvent {
    enum class Kind : std::uint8_t {
        slice,       // count: reductions
        port_task,   // count: reductions
        collection,  // count: the words left
        dirty_cpu,   // other: the thread; count: collections
        dirty_io,    // likewise
        steal,       // other: the victim; count: tasks
        emigration,  // these three likewise, with the other scheduler
        immigration,
        evacuation,
        plan,             // count: the active schedulers
        queue_length,     // count
        priority_length,  // priority, count
        wheel_level,      // other: the level; count: its timers
        // A path that the scheduler has taken up from a new plan, for a priority. `other` is the
        // scheduler at its other end.
        emigration_path,
        immigration_path,
    };

    Kind kind;
    Instant start{};  // by default, when it is added
    Duration took{};
    Term task = Term::nil();
    const FunctionName* function = nullptr;
    std::size_t other = 0;
    std::size_t count = 0;
    Priority priority = Priority::normal;
    // These two are for a path.
    bool evacuates = false;
    float average = 0;
};

class Trace {
public:
    // A capacity of zero turns tracing off.
    explicit Trace(std::size_t capacity) : capacity_(capacity) {}

    bool is_on() const { return capacity_ != 0; }

    // Once the trace is full, each new event replaces the oldest.
    void add(const TraceEvent& event) {
        if (events_.size() < capacity_) return events_.push_back(event);
        events_[lost_++ % capacity_] = event;
    }

    // In no particular order.
    const std::vector<TraceEvent>& events() const { return events_; }
    std::size_t lost() const { return lost_; }

private:
    std::size_t capacity_;
    std::vector<TraceEvent> events_;
    std::size_t lost_ = 0;
};

}  // namespace joist
