// The options of `joist load` that say how it reaches its servers. For the main thread.
#pragma once

#include <CLI/CLI.hpp>

#include "tools/load/plan/load_plan.hpp"

namespace joist::cli {

void add_network_options(CLI::App& app, load::Flags& flags);

}  // namespace joist::cli
