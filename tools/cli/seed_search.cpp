#include "tools/cli/seed_search.hpp"

#include <string_view>
#include <system_error>

namespace joist::cli {

SimulatedRuntime::Setup explored_simulation(const SimulationFlags& flags, std::uint64_t run) {
    constexpr std::uint64_t usual_most_steps = 1'000'000;
    SimulatedRuntime::Setup simulation = flags.setup;
    simulation.seed = flags.seed.value_or(1) + run;
    simulation.options.strategy = flags.strategy.value_or(
        simulation.seed % 2 == 1 ? StrategyKind::random : StrategyKind::pct);
    if (simulation.options.most_steps == UINT64_MAX)
        simulation.options.most_steps = usual_most_steps;
    simulation.has_input = false;
    return simulation;
}

SimulatedRuntime::Setup quietened(SimulatedRuntime::Setup setup) {
    setup.options.events_kept = 0;
    setup.write = [](Stream, std::string_view) { return std::error_code(); };
    return setup;
}

Program& ReusedProgram::for_next_run() {
    if (program_ != nullptr && (!is_reusable_ || program_->code.has_been_changed()))
        program_.reset();
    if (program_ == nullptr) program_ = load_();
    return *program_;
}

}  // namespace joist::cli
