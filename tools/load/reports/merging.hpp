// Joins the results of the shards of one load test. Any thread may use this.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "tools/load/metrics/verdict.hpp"

namespace joist::load {

// The files, of which there is at least one, are JSON reports. Throws std::runtime_error if one
// cannot be read, or if they are not different shards of the same test.
Results merge_shards(std::span<const std::filesystem::path> files);
// The same for results that have been read, of which there is at least one.
Results merge_shards(std::vector<Results> shards);

// Reads a JSON report. Throws std::runtime_error, which names the file.
Results read_results(const std::filesystem::path& file);

// What a shard says of its own results. It is the only note that merging drops.
std::string note_on_one_shard(std::uint64_t shard_count);

}  // namespace joist::load
