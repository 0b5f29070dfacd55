// What `joist` does as part of an executable that `joist build` wrote. For the main thread.
#pragma once

#include <string>
#include <vector>

namespace joist::cli {

// Whether the words of the command line are those that the executable's launcher passes.
bool is_launched(const std::vector<std::string>& words);

// Runs the executable's program as `joist run` would with no option. Returns the exit code, or
// throws std::runtime_error.
int run_launched(const std::string& executable, const std::vector<std::string>& words);

}  // namespace joist::cli
