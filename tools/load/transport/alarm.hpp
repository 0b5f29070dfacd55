// One timer that serves all of a port's deadlines. It is left to run when the request that set it
// ends, so most requests cost no timer. A port whose timer has fired must therefore ask again for
// each time that it still needs. Only the scheduler that is running the port may use it.
#pragma once

#include <utility>

#include "vm/host/host.hpp"

namespace joist::load {

class Alarm {
public:
    // The port gets a timeout at that time, or sooner.
    void ring_by(Host& host, Term port, Instant time) {
        if (time >= time_) return;
        cancel(host);
        timer_ = host.timers().start_timer({time_ = time, port});
    }

    // Instant::max() if it is not set.
    Instant time() const { return time_; }

    // For each timeout that the port gets.
    void note_timeout(TimerId timer) {
        if (timer != timer_) return;
        timer_ = TimerId::none;
        time_ = Instant::max();
    }

    void cancel(Host& host) {
        if (timer_ != TimerId::none)
            host.timers().cancel_timer(std::exchange(timer_, TimerId::none), ReferenceId::none);
        time_ = Instant::max();
    }

private:
    TimerId timer_ = TimerId::none;
    Instant time_ = Instant::max();
};

}  // namespace joist::load
