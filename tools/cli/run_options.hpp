// The options of the commands that run a program, really or in a simulation. For the main thread.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <vector>

#include "tools/runtime/vm.hpp"

namespace joist::cli {

// Which program to run, and in what kind of VM.
struct RunOptions {
    void add_to(CLI::App& app);
    // Once they are parsed: checks that they agree, and settles the number of schedulers, which by
    // default is `cpus`. Throws std::runtime_error.
    void complete(std::size_t cpus);
    // Throws std::runtime_error if the program cannot be simulated.
    void check_simulable() const;

    ProgramSources sources;
    VmOptions vm;
};

// What --help lists under "Simulation".
struct SimulationFlags {
    // Returns the options that it added.
    std::vector<CLI::Option*> add_to(CLI::App& app);
    // If no seed was given, chooses one and tells the user.
    void settle_seed();
    // The set-up of `joist run --sim`, once the seed is settled.
    SimulatedRuntime::Setup single_run() const;

    // These two have other defaults in a single run than in a search, and so are not in `setup`.
    std::optional<std::uint64_t> seed;
    std::optional<StrategyKind> strategy;
    SimulatedRuntime::Setup setup{};
};

}  // namespace joist::cli
