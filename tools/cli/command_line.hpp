// Parses the words of the command line, and runs the command that they name. For the main thread.
#pragma once

#include <string>
#include <vector>

namespace joist::cli {

// Returns the exit code, or throws as Command::run() does.
int parse_and_run(std::vector<std::string> words);

}  // namespace joist::cli
