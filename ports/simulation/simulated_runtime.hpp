// A whole VM in simulation, for the one thread that runs it. Start reading this folder here:
//
//   world               virtual time and chance, which are all that a run depends on
//   simulator           steps the schedulers in place of threads, and is their Observer
//   strategy            chooses among the interleavings of processes: random_ and pct_strategy
//   audit               checks the schedulers' invariants between steps
//   crashes, event_log  find unobserved crashes, and say what led up to a failure
//   simulated_reactor   a scheduler's clock and I/O, over simulated_network and simulated_tcp
//   simulated_system    what stands in for files, names and child programs
//
// The schedulers know none of these. They see only the interfaces in sched/platform.
#pragma once

#include "ports/drivers/console.hpp"
#include "ports/simulation/simulated_reactor.hpp"
#include "ports/simulation/simulator.hpp"

namespace joist {

class SimulatedRuntime {
public:
    struct Setup {
        std::size_t schedulers;
        std::uint64_t seed;
        NetworkFaults network;
        SimulationOptions options;
        bool has_input;  // whether the program may read standard input
        decltype(SimulatedOs::write) write;
    };

    // The atoms, the code and the library must outlast it.
    SimulatedRuntime(RuntimeOptions options, Setup setup, AtomTable& atoms, CodeTable& code,
                     Library& library);

    Runtime& runtime() { return *runtime_; }
    Simulator& simulator() { return *simulator_; }
    const Simulator& simulator() const { return *simulator_; }
    // Why standard output was closed, once the run is over.
    std::error_code output_error() const { return output_->error(); }

private:
    World world_;
    SimulatedOs os_;
    const Console* output_;
    std::optional<Runtime> runtime_;
    std::optional<Simulator> simulator_;
};

}  // namespace joist
