// A reactor over a Simulation. Its writes go to strings, and complete at the next poll.
#pragma once

#include <array>

#include "sched/simulated_runner.hpp"

namespace joist {

// What the program has written, by Stream.
using SimulatedStreams = std::array<std::string, 2>;

class SimulatedReactor final : public Reactor {
public:
    SimulatedReactor(Simulation& simulation, std::size_t scheduler, SimulatedStreams& streams)
        : simulation_(simulation), scheduler_(scheduler), streams_(streams) {}

    Instant now() override { return simulation_.now; }
    std::chrono::system_clock::time_point wall_time() override {
        return std::chrono::system_clock::time_point(simulation_.now.time_since_epoch());
    }

    ResourceUse resource_use() override { return {simulation_.now.time_since_epoch(), 0}; }

    void poll() override;
    // The simulated runner does the waiting itself.
    void sleep(std::optional<Instant> /*deadline*/) override { poll(); }
    void wake() override { simulation_.is_woken[scheduler_] = true; }
    bool is_writing() const override { return !completions_.empty(); }
    bool expects_io() const override { return is_writing(); }
    std::error_code watch(int /*descriptor*/, Term /*port*/) override {
        return std::make_error_code(std::errc::not_supported);
    }
    void unwatch(int /*descriptor*/) override {}
    void write(Stream stream, std::string bytes, Completion completion) override;

private:
    Simulation& simulation_;
    std::size_t scheduler_;
    SimulatedStreams& streams_;
    std::vector<Completion> completions_;
};

}  // namespace joist
