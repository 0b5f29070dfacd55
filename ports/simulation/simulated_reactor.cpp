#include "ports/simulation/simulated_reactor.hpp"

namespace joist {

SimulatedOs::SimulatedOs(World& own_world, NetworkFaults faults)
    : world(own_world),
      network(own_world, faults),
      first_wall_time(std::chrono::sys_days(std::chrono::year(2030) / 1 / 1) +
                      own_world.chance.up_to(std::chrono::hours(1))) {}

void SimulatedReactor::poll() {
    for (const auto& [completion, error] : std::exchange(completions_, {})) completion(error);
    for (const auto& [port, readiness] : std::exchange(readiness_, {})) on_ready(port, readiness);
}

std::error_code SimulatedReactor::watch(int descriptor, Term port) {
    os_.network.watch(descriptor, *this, [this, port](unsigned readiness) {
        readiness_.emplace_back(port, readiness);
        wake();
    });
    return {};
}

void SimulatedReactor::write(Stream stream, std::string bytes, Completion completion) {
    completions_.emplace_back(std::move(completion), os_.write(stream, bytes));
    wake();
}

}  // namespace joist
