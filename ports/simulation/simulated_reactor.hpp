// A reactor in a simulated World. It belongs to the simulation's thread.
#pragma once

#include "ports/simulation/simulated_network.hpp"

namespace joist {

// What the reactors of one simulated VM share.
struct SimulatedOs {
    SimulatedOs(World& own_world, NetworkFaults faults);

    World& world;
    SimulatedNetwork network;
    // Erlang's default random seeds come from the wall clock, so it starts at a random moment.
    const std::chrono::system_clock::time_point first_wall_time;
    // Takes what the program writes, at once.
    std::function<std::error_code(Stream, std::string_view)> write;
};

class SimulatedReactor final : public Reactor {
public:
    SimulatedReactor(SimulatedOs& os, std::size_t scheduler)
        : os_(os), world_(os.world), scheduler_(scheduler) {}

    Instant now() override { return world_.now; }
    std::chrono::system_clock::time_point wall_time() override {
        return os_.first_wall_time + (world_.now - World::beginning);
    }
    ResourceUse resource_use() override { return {world_.now - World::beginning, 0}; }

    void poll() override;
    // The simulator does the waiting itself.
    void sleep(std::optional<Instant> /*deadline*/) override { poll(); }
    void wake() override { world_.is_woken[scheduler_] = true; }
    bool is_writing() const override { return !completions_.empty(); }
    // Nothing can come from outside, so a socket that is only watched ends no deadlock.
    bool expects_io() const override {
        return is_writing() || !readiness_.empty() || os_.network.has_traffic();
    }
    std::error_code watch(int descriptor, Term port) override;
    void unwatch(int descriptor) override { os_.network.unwatch(descriptor, *this); }
    Network& network() override { return os_.network; }
    void write(Stream stream, std::string bytes, Completion completion) override;

private:
    SimulatedOs& os_;
    World& world_;
    std::size_t scheduler_;
    std::vector<std::pair<Completion, std::error_code>> completions_;
    std::vector<std::pair<Term, unsigned>> readiness_;
};

}  // namespace joist
