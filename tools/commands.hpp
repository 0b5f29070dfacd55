// The commands of `joist`, once the command line is parsed. Each gives the exit code, or throws
// std::runtime_error for a file or a resource that it cannot have.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ports/simulation/simulated_network.hpp"
#include "ports/simulation/simulator.hpp"
#include "tools/module_loader.hpp"

namespace joist {

struct SimulationRequest {
    std::optional<std::uint64_t> seed;
    SimulationOptions options;
    NetworkFaults network;
    bool has_input = true;
};

struct RunRequest {
    Sources sources;
    std::vector<std::string> arguments;
    std::size_t schedulers = 0;  // zero for one per usable CPU
    bool binds = false;
    bool shows_statistics = false;
    bool shows_top = false;
    std::optional<std::filesystem::path> trace;
    RuntimeOptions options;
    std::optional<SimulationRequest> simulation;
};

struct ExploreRequest {
    RunRequest run;  // whose seed is the first
    std::uint64_t runs = 1000;
    std::size_t jobs = 0;  // zero for one per usable CPU
    std::optional<StrategyKind> strategy;
    // The words of the command line that the replay needs too, without the program's arguments.
    std::vector<std::string> replayed_words;
};

// `cpus` is how many there are by default.
std::size_t count_schedulers(const RunRequest& request, std::size_t cpus);

int run_command(const RunRequest& request);
int explore_command(const ExploreRequest& request);
int asm_command(const Sources& sources, const std::filesystem::path& output);
int dis_command(const Sources& sources);
int check_command(const Sources& sources);
// Rewrites the files, or only names those that would change.
int fmt_command(const std::vector<std::filesystem::path>& files, bool only_checks);
int print_command(std::string_view text);

}  // namespace joist
