#include "ports/simulated_reactor.hpp"

namespace joist {

void SimulatedReactor::poll() {
    for (const Completion& completion : std::exchange(completions_, {})) completion({});
}

void SimulatedReactor::write(Stream stream, std::string bytes, Completion completion) {
    streams_[static_cast<std::size_t>(stream)] += bytes;
    completions_.push_back(std::move(completion));
    wake();
}

}  // namespace joist
