// Checks, between the steps of a simulation, what the schedulers promise: every process that can
// run waits in exactly one place, no timer is early, and signals stay in the order that they were
// sent.
#pragma once

#include <unordered_map>

#include "ports/simulation/strategy.hpp"
#include "sched/runtime.hpp"

namespace joist {

class Audit {
public:
    explicit Audit(Runtime& runtime) : runtime_(runtime) {}

    void note_delivery(const Signal& signal) { numbers_[&signal] = ++deliveries_; }
    void note_timer(Instant deadline, Instant now);

    // Gives the first broken promise, or "". A VM with over some hundreds of processes and signals
    // is checked less often, in proportion.
    std::string after_step(const Strategy& strategy);

private:
    void check_places(const Strategy& strategy);
    void check_order(const Process& process);

    Runtime& runtime_;
    std::unordered_map<const Signal*, std::uint64_t> numbers_;  // only ever looked up
    std::uint64_t deliveries_ = 0;
    std::int64_t credit_ = 0;
    std::string fault_;
};

}  // namespace joist
