// The options of `joist load --kubernetes`. It is plain data.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tools/text/quantities.hpp"

namespace joist::load {

// A word of the command line that each shard is given: `FLAG=TEXT`, or only one of the two.
struct ShardArgument {
    std::string flag;
    std::optional<std::string> text;
    // Where in the text the name of a file or a folder begins, if it ends in one.
    std::optional<std::size_t> path_offset{};
};

struct ClusterOptions {
    // The log of each is followed by a kubectl of its own.
    static constexpr std::size_t most_shards = 200;

    std::size_t shards = 0;  // zero for a test on this machine
    std::string image;
    std::optional<std::string> context;
    std::optional<std::string> name_space;
    std::string cpu = "1";
    std::string memory = "512Mi";
    std::optional<std::filesystem::path> pod_template;
    // How long a shard may take to get ready, and how long it may then be silent.
    Duration shard_timeout = std::chrono::minutes(5);
    bool is_dry_run = false;
    std::vector<ShardArgument> arguments;
};

}  // namespace joist::load
