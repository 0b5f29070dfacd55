// What `joist shard` needs of `joist load`. For the main thread.
#pragma once

#include <string>
#include <vector>

#include "tools/load/kubernetes/pod_options.hpp"

namespace joist::cli {

// Acts as `joist load WORD...`, but takes orders and reports as a shard in that pod.
int run_load_in_pod(std::vector<std::string> words, const load::PodOptions& pod);

}  // namespace joist::cli
