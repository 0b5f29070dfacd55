// The options of `joist load` that run it on Kubernetes. For the main thread.
#pragma once

#include <CLI/CLI.hpp>

#include "tools/load/kubernetes/cluster_options.hpp"

namespace joist::cli {

// Call it once the command has all its other options.
void add_cluster_options(CLI::App& app, load::ClusterOptions& cluster);

// Once the command line has been parsed: the part of it that is for the shards.
std::vector<load::ShardArgument> arguments_for_shards(const CLI::App& app);

}  // namespace joist::cli
