// One of several machines that share a load test. Shard I of N takes every Nth user, arrival and
// feeder row, starting with the Ith. Any thread may read one.
#pragma once

#include <cstdint>
#include <string_view>

namespace joist::load {

struct Shard {
    // Reads `I/N`, where I is counted from 0 or from 1: N/N is 0/N. Throws std::runtime_error.
    static Shard parse(std::string_view text);

    // How many of the first `all` things are this shard's.
    std::uint64_t share_of(std::uint64_t all) const { return (all + count - 1 - index) / count; }
    // From a thing's number within this shard to its number among those of all shards.
    std::uint64_t among_all(std::uint64_t own) const { return own * count + index; }

    std::uint64_t index = 0;
    std::uint64_t count = 1;
};

}  // namespace joist::load
