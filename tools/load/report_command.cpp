// `joist report`: one verdict from the JSON files of a test's shards.
#include <fmt/format.h>

#include <algorithm>

#include "tools/files.hpp"
#include "tools/load/commands.hpp"

namespace joist::load {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds most_unremarked_spread{1};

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

}  // namespace

int report_command(const ReportRequest& request) {
    request.outputs.check(request.files);
    std::optional<Results> all;
    std::map<std::uint64_t, fs::path> sources;
    std::chrono::milliseconds last_start{};
    for (const fs::path& file : request.files) {
        Results one = read_results(file);
        if (const char* what = all ? difference(*all, one) : nullptr) {
            throw std::runtime_error(fmt::format("{} and {} are not of one test: they differ in {}",
                                                 request.files[0].string(), file.string(), what));
        }
        for (const std::uint64_t shard : one.shards) {
            if (sources.emplace(shard, file).second) continue;
            throw std::runtime_error(
                fmt::format("{} and {} are the same shard; give each run its own --shard I/N",
                            sources[shard].string(), file.string()));
        }
        last_start = std::max(last_start, one.started_at);
        if (!all) {
            all = std::move(one);
            continue;
        }
        all->shards.insert(all->shards.end(), one.shards.begin(), one.shards.end());
        all->started_at = std::min(all->started_at, one.started_at);
        all->most_lag = std::min(all->most_lag, one.most_lag);
        all->is_interrupted |= one.is_interrupted;
        all->figures.merge(one.figures);
    }
    std::ranges::sort(all->shards);
    if (const auto spread = last_start - all->started_at; spread > most_unremarked_spread) {
        all->notes.push_back(fmt::format(
            "the shards started up to {:.1f} s apart, but are added up as if they ran together",
            Seconds(spread).count()));
    }
    return request.outputs.write(*all);
}

}  // namespace joist::load
