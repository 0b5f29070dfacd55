// What a simulated VM has in place of the operating system.
#pragma once

#include "ports/simulation/simulated_reactor.hpp"
#include "sched/runtime.hpp"

namespace joist {

// The real socket drivers, over the simulated network, and files to read. Whatever else a program
// asks for stops the VM, with Outcome::Kind::refused.
void connect_to_simulation(Runtime& runtime, SimulatedOs& os, bool has_input);

}  // namespace joist
