// From the words of the command line to a command.
#pragma once

#include <string>
#include <vector>

namespace joist {

// Gives the exit code, or throws as the commands do.
int parse_and_run(std::vector<std::string> words);

}  // namespace joist
