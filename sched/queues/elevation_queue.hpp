// The processes that one scheduler is to elevate, which means to have them handle their signals out
// of turn: see sched/loop/elevator.hpp. Only that scheduler may use it.
#pragma once

#include <deque>

#include "vm/proc/process.hpp"

namespace joist {

class ElevationQueue {
public:
    struct Request {
        Pid owing;
        Pid asker = Pid::nobody();
        std::uint8_t replies_taken = 0;  // by the asker, before it asked
        std::size_t next_try = 0;        // as a count of the calls to serve()
        bool is_tried_once = false;
    };

    bool empty() const { return requests_.empty(); }

    // These three differ in how long the request is repeated.
    void add_until_reply(Pid owing, const Process& asker) {
        requests_.push_front(
            {owing, asker.pid, asker.replies_taken.load(std::memory_order_relaxed)});
    }
    void add_until_exit(Pid owing) { requests_.push_front({.owing = owing}); }
    void add_once(Pid owing) { requests_.push_front({.owing = owing, .is_tried_once = true}); }

    // Once in each step: passes the requests that are due to `attempt`, which gives false for one
    // that is no longer needed.
    void serve(auto attempt) {
        ++steps_;
        while (!requests_.empty() && requests_.front().next_try <= steps_) {
            Request request = requests_.front();
            requests_.pop_front();
            if (!attempt(request) || request.is_tried_once) continue;
            request.next_try = steps_ + steps_between_tries;
            requests_.push_back(request);
        }
    }

private:
    // Searching the run queues is dear, and most replies come long before this many steps.
    static constexpr std::size_t steps_between_tries = 64;

    std::deque<Request> requests_;  // in order of next_try
    std::size_t steps_ = 0;
};

}  // namespace joist
