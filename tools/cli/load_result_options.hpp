// The options of `joist load` that search for the highest rate, and that export its figures. For
// the main thread.
#pragma once

#include <CLI/CLI.hpp>

#include "tools/load/load_tester.hpp"

namespace joist::cli {

// The options that they exclude must have been added.
void add_result_options(CLI::App& app, load::LoadRequest& request);

}  // namespace joist::cli
