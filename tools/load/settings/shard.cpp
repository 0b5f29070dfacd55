#include "tools/load/settings/shard.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "tools/text/quantities.hpp"

namespace joist::load {
namespace {

constexpr std::uint64_t most_shards = 10'000;

}  // namespace

Shard Shard::parse(std::string_view text) {
    const std::size_t slash = text.find('/');
    if (slash == std::string_view::npos)
        throw std::runtime_error("a shard is written I/N, such as 1/3, 2/3 and 3/3");
    const std::uint64_t count = parse_count(text.substr(slash + 1), 1, most_shards);
    return {parse_count(text.substr(0, slash), 0, count) % count, count};
}

}  // namespace joist::load
