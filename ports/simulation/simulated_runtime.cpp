#include "ports/simulation/simulated_runtime.hpp"

#include "ports/simulation/simulated_system.hpp"

namespace joist {

SimulatedRuntime::SimulatedRuntime(RuntimeOptions options, Setup setup, AtomTable& atoms,
                                   CodeTable& code, Library& library)
    : world_(setup.schedulers, setup.seed), os_(world_, setup.network) {
    os_.write = std::move(setup.write);
    std::vector<std::unique_ptr<Reactor>> reactors;
    for (std::size_t i = 0; i < setup.schedulers; ++i)
        reactors.push_back(std::make_unique<SimulatedReactor>(os_, i));
    auto output = std::make_unique<Console>(Stream::output);
    output_ = output.get();
    options.usable_cpus = setup.schedulers;
    runtime_.emplace(options, std::move(reactors),
                     std::array<std::unique_ptr<Port>, 2>{std::move(output),
                                                          std::make_unique<Console>(Stream::error)},
                     atoms, code);
    runtime_->use_library(library);
    connect_to_simulation(*runtime_, os_, setup.has_input);
    simulator_.emplace(*runtime_, world_, setup.options);
}

}  // namespace joist
