// Runs all the schedulers on the calling thread, in an order that a seed decides, in virtual time.
// With simulated reactors, the same seed gives the same run.
#pragma once

#include <cstdint>
#include <vector>

#include "sched/runtime.hpp"

namespace joist {

// What the runner and the simulated reactors share.
struct Simulation {
    explicit Simulation(std::size_t schedulers) : is_woken(schedulers) {}

    Instant now{};
    std::vector<bool> is_woken;  // by scheduler: its sleep is to end
};

// Time moves on with the reductions used, and jumps to the next deadline when all are asleep.
void run_simulated(Runtime& runtime, Simulation& simulation, std::uint64_t seed);

}  // namespace joist
