// The objects that a test creates in a cluster: an indexed Job, and Secrets with its payload. Any
// thread may use this.
#pragma once

#include <span>
#include <string>

#include "tools/load/kubernetes/cluster_options.hpp"
#include "tools/load/kubernetes/payload.hpp"

namespace joist::load {

// Every object has this label, and the name of the run as its value.
constexpr const char* run_label = "joist-run";
constexpr const char* shard_container = "joist";

// The name of a run is also that of its Job.
std::string new_run_name();
std::string secret_name(const std::string& run, std::size_t number);

// A List in JSON, for `kubectl create -f -`. Throws std::runtime_error if an option is wrong.
std::string make_manifest(const std::string& run, const ClusterOptions& options,
                          std::span<const SecretData> secrets);

// A merge patch after which the cluster deletes an object together with that Job.
std::string ownership_patch(const std::string& run, const std::string& job_uid);

}  // namespace joist::load
