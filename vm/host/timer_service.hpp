// The part of a Host that runs timers. Only the scheduler's own thread may call it, but a timer
// that was started on one scheduler can be read and cancelled through any.
#pragma once

#include <optional>

#include "vm/host/time.hpp"
#include "vm/proc/process.hpp"

namespace joist {

// The longest wait: about a hundred years.
constexpr std::int64_t max_timeout_ms = std::int64_t{3} << 40;

constexpr bool is_timeout(Term milliseconds) {
    return milliseconds.is_size() && milliseconds.small_value() <= max_timeout_ms;
}

// Delivers its signal to a pid, a port or a name, never before the deadline. Without a signal, it
// delivers a `timeout` that holds its id.
struct Timer {
    Instant deadline;
    Term to;
    Signal* signal = nullptr;
    ReferenceId owner = ReferenceId::none;
    Pid starter = Pid::nobody();  // the timer's memory counts as this process's while it lives
};

class TimerService {
public:
    virtual TimerId start_timer(const Timer& timer) = 0;
    // Both give the deadline, if the timer is still running, `owner` is the one it was given, and
    // the process that it is for has not ended.
    virtual std::optional<Instant> read_timer(TimerId timer, ReferenceId owner) = 0;
    virtual std::optional<Instant> cancel_timer(TimerId timer, ReferenceId owner) = 0;

protected:
    ~TimerService() = default;
};

}  // namespace joist
