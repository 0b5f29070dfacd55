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

// Prints the first failure with the command that replays it, and returns the exit code.
int explore(const ExplorationRequest& request);

}  // namespace joist::cli
