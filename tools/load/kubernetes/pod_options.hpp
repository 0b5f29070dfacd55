// What `joist shard` is told by its pod's command. It is plain data.
#pragma once

#include <filesystem>
#include <string>

#include "tools/text/quantities.hpp"

namespace joist::load {

struct PodOptions {
    std::filesystem::path mounts;
    std::string run;
    Duration shard_timeout{};
};

}  // namespace joist::load
