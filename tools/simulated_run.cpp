#include "tools/simulated_run.hpp"

#include <ctime>

#include "ports/simulation/simulated_system.hpp"

namespace joist {

void check_simulable(const RunRequest& request) {
    if (!request.sources.plugins.empty())
        throw std::runtime_error("cannot simulate the plug-in " +
                                 request.sources.plugins[0].string());
    if (request.shows_top || request.binds)
        throw std::runtime_error(
            "--top and --bind are for real schedulers; a simulation has --stats and --trace");
    setenv("TZ", "UTC0", 1);
    tzset();
}

std::uint64_t pick_seed() { return std::random_device()() % 1'000'000'000; }

SimulatedRun::SimulatedRun(Program& program, RuntimeOptions options, std::size_t schedulers,
                           const SimulationRequest& request, decltype(Surroundings::write) write)
    : program_(program), world_(schedulers, *request.seed), surroundings_(world_, request.network) {
    surroundings_.write = std::move(write);
    std::vector<std::unique_ptr<Reactor>> reactors;
    for (std::size_t i = 0; i < schedulers; ++i)
        reactors.push_back(std::make_unique<SimulatedReactor>(surroundings_, i));
    auto output = std::make_unique<Console>(Stream::output);
    output_ = output.get();
    options.usable_cpus = schedulers;
    runtime_.emplace(options, std::move(reactors),
                     std::array<std::unique_ptr<Port>, 2>{std::move(output),
                                                          std::make_unique<Console>(Stream::error)},
                     program.atoms, program.code);
    runtime_->use_library(program.loader);
    connect_to_simulation(*runtime_, surroundings_, request.has_input);
    simulator_.emplace(*runtime_, world_, request.options);
}

void SimulatedRun::run(const std::vector<std::string>& arguments,
                       const std::function<void()>& between_steps) {
    program_.start(*runtime_, arguments);
    simulator_->run(between_steps);
}

std::string SimulatedRun::last_events() const {
    return "joist: the last events, in virtual time:\n" + simulator_->last_events();
}

}  // namespace joist
