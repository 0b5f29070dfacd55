// Simulates a program under many seeds, until one run fails. The main thread calls it, and it does
// the runs on threads of its own.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/run_options.hpp"

namespace joist::cli {

struct ExplorationRequest {
    RunOptions run;
    SimulationFlags simulation;  // its seed is that of the first run
    std::vector<std::string> arguments;
    std::size_t runs = 1000;
    std::size_t jobs = 0;  // zero for one per usable CPU
    // The words of the command line that the replay needs too, without the program's arguments.
    std::vector<std::string> replayed_words;
};

// How many of its last events a failure shows.
constexpr std::size_t usual_events = 25;

// The word, quoted if a shell would otherwise change it.
std::string for_shell(const std::string& word);

// The set-up of one run of a search, counting from 0. Its seed decides its strategy, unless the
// flags name one.
SimulatedRuntime::Setup explored_simulation(const SimulationFlags& flags, std::uint64_t run);

// Prints the first failure with the command that replays it, and returns the exit code.
int explore(const ExplorationRequest& request);

}  // namespace joist::cli
