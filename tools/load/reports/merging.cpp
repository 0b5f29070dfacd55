#include "tools/load/reports/merging.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/load/reports/reports.hpp"
#include "tools/text/files.hpp"
#include "vm/assert.hpp"

namespace joist::load {
namespace {

namespace fs = std::filesystem;

Results read_results(const fs::path& file) {
    const std::string text = read_file(file);
    try {
        return read_json_report(text);
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(fmt::format("{} is not a summary from `joist load --json`: {}",
                                             file.string(), error.what()));
    }
}

// Null if they are of one test.
const char* difference(const Results& a, const Results& b) {
    if (a.shard_count != b.shard_count) return "the number of shards";
    if (a.target != b.target) return "the target";
    if (a.load != b.load) return "the load";
    const bool agree =
        std::ranges::equal(a.thresholds, b.thresholds, {}, &Threshold::rule, &Threshold::rule);
    return agree ? nullptr : "the thresholds";
}

// Rates are taken from the first shard's start to the last one's end.
void add_shard(Results& all, Results one) {
    const auto first_start = std::min(all.overlap.first_start, one.overlap.first_start);
    for (Results* part : {&all, &one})
        part->metrics.sending += part->overlap.first_start - first_start;
    all.overlap.merge(one.overlap);
    all.shards.insert(all.shards.end(), one.shards.begin(), one.shards.end());
    all.started_at = std::min(all.started_at, one.started_at);
    all.most_lag = std::min(all.most_lag, one.most_lag);
    all.is_interrupted |= one.is_interrupted;
    all.has_successes_apart &= one.has_successes_apart;
    all.metrics.merge(one.metrics);
}

}  // namespace

Results merge_shards(std::span<const fs::path> files) {
    JOIST_ASSERT(!files.empty());
    std::optional<Results> all;
    std::map<std::uint64_t, fs::path> sources;
    for (const fs::path& file : files) {
        Results one = read_results(file);
        if (const char* what = all ? difference(*all, one) : nullptr) {
            throw std::runtime_error(fmt::format("{} and {} are not of one test: they differ in {}",
                                                 files[0].string(), file.string(), what));
        }
        for (const std::uint64_t shard : one.shards) {
            if (sources.emplace(shard, file).second) continue;
            throw std::runtime_error(
                fmt::format("{} and {} are the same shard; give each run its own --shard I/N",
                            sources[shard].string(), file.string()));
        }
        if (all) {
            add_shard(*all, std::move(one));
        } else {
            all = std::move(one);
        }
    }
    std::ranges::sort(all->shards);
    if (const auto spread = all->overlap.spread(); spread > ShardOverlap::tolerated_spread) {
        all->notes.push_back(fmt::format(
            "the shards started up to {:.1f} s apart, so the load was not whole all the time",
            Seconds(spread).count()));
    }
    if (!all->has_successes_apart) {
        all->notes.emplace_back(
            "an older Joist timed failures together with successes, so the percentiles may be low");
    }
    return std::move(*all);
}

}  // namespace joist::load
