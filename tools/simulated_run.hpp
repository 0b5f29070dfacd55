// One run of a program in a simulated VM, on the calling thread.
#pragma once

#include "ports/drivers/console.hpp"
#include "ports/simulation/simulated_reactor.hpp"
#include "tools/commands.hpp"
#include "tools/program.hpp"

namespace joist {

// Throws std::runtime_error for an option that a simulation cannot have. Also fixes the time zone,
// and so must come before any other thread.
void check_simulable(const RunRequest& request);

std::uint64_t pick_seed();

class SimulatedRun {
public:
    static constexpr std::size_t usual_schedulers = 4;

    // The request must have a seed.
    SimulatedRun(Program& program, RuntimeOptions options, std::size_t schedulers,
                 const SimulationRequest& request, decltype(Surroundings::write) write);

    void run(const std::vector<std::string>& arguments, const std::function<void()>& between_steps);

    Runtime& runtime() { return *runtime_; }
    std::error_code output_error() const { return output_->error(); }
    bool has_failed_on_crash() const { return simulator_->has_failed_on_crash(); }
    // With a heading.
    std::string last_events() const;

private:
    Program& program_;
    World world_;
    Surroundings surroundings_;
    const Console* output_;
    std::optional<Runtime> runtime_;
    std::optional<Simulator> simulator_;
};

}  // namespace joist
