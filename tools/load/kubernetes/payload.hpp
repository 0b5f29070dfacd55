// All that a shard needs to run its part of a test: the command line, and the files that the test
// reads. It travels in Secrets, since any of it may hold a credential. For one thread.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "tools/load/kubernetes/cluster_options.hpp"

namespace joist::load {

// The keys of one Secret, and their values.
using SecretData = std::map<std::string, std::string>;

// The name of the folder in which a pod finds the Secret with that number.
std::string payload_folder(std::size_t number);

// `files` are named as this process opens them. Throws std::runtime_error if one cannot be read or
// could not be found by a shard, or if they are too large.
std::vector<SecretData> pack_payload(std::span<const ShardArgument> arguments,
                                     std::span<const std::filesystem::path> files);

// Reads the Secrets that are mounted under `mounts`, and writes the files under the working folder.
// Then it enters the folder that stands for the user's own, and gives the words for `joist load`.
// Throws std::runtime_error.
std::vector<std::string> unpack_payload(const std::filesystem::path& mounts);

}  // namespace joist::load
