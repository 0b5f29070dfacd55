// Runs a load test as the shards of a Kubernetes Job, from creating it to the one verdict on them
// all. protocol.hpp has the steps. For the main thread.
#pragma once

#include <span>

#include "tools/load/kubernetes/cluster_options.hpp"
#include "tools/load/kubernetes/payload.hpp"
#include "tools/load/metrics/verdict.hpp"

namespace joist::load {

// `blank` is the test's results before any request. The Job is
// gone when this returns. It throws std::runtime_error if the Job cannot be created.
Results run_on_cluster(const ClusterOptions& options, std::span<const SecretData> payload,
                       const Results& blank, bool is_quiet);

}  // namespace joist::load
