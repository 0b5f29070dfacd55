#include "tools/load/reports/merging.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tools/load/reports/reports.hpp"
#include "tools/text/files.hpp"
#include "vm/assert.hpp"

namespace joist::load {
namespace {

namespace fs = std::filesystem;

// Null if they are of one test.
const char* difference(const Results& a, const Results& b) {
    if (a.shard_count != b.shard_count) return "the number of shards";
    if (a.target != b.target) return "the target";
    if (a.load != b.load) return "the load";
    const bool agree =
        std::ranges::equal(a.thresholds, b.thresholds, {}, &Threshold::rule, &Threshold::rule);
    return agree ? nullptr : "the thresholds";
}

// `names` are what an error calls the parts.
void check_one_test(std::span<const Results> parts, std::span<const std::string> names) {
    std::map<std::uint64_t, std::size_t> sources;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        if (const char* what = difference(parts.front(), parts[i])) {
            throw std::runtime_error(fmt::format("{} and {} are not of one test: they differ in {}",
                                                 names.front(), names[i], what));
        }
        for (const std::uint64_t shard : parts[i].shards) {
            if (sources.emplace(shard, i).second) continue;
            throw std::runtime_error(
                fmt::format("{} and {} are the same shard; give each run its own --shard I/N",
                            names[sources[shard]], names[i]));
        }
    }
}

void add_once(std::vector<std::string>& texts, const std::string& text) {
    if (std::ranges::count(texts, text) == 0) texts.push_back(text);
}

// Rates are taken from the first shard's start to the last one's end. The series are lined up by
// the clock, so that each second shows the load that the server had then. Shards that never ran
// together are not lined up, since they may be years apart. `longest` is the longest series.
void add_shard(Results& all, Results& one, std::chrono::seconds longest) {
    const auto delay = one.overlap.first_start - all.overlap.first_start;
    const bool have_met = all.overlap.last_start < all.overlap.first_end && delay <= longest;
    one.metrics.sending += delay;
    all.shards.insert(all.shards.end(), one.shards.begin(), one.shards.end());
    all.started_at = std::min(all.started_at, one.started_at);
    all.most_lag = std::min(all.most_lag, one.most_lag);
    all.is_interrupted |= one.is_interrupted;
    all.has_successes_apart &= one.has_successes_apart;
    for (const std::string& fault : one.faults) add_once(all.faults, fault);
    for (const std::string& rule : one.stopped_by) add_once(all.stopped_by, rule);
    for (const std::string& note : one.notes) {
        if (note != note_on_one_shard(one.shard_count)) add_once(all.notes, note);
    }
    all.metrics.merge(one.metrics, have_met ? std::chrono::round<std::chrono::seconds>(delay)
                                            : std::chrono::seconds());
}

Results merge_named(std::vector<Results> parts, std::span<const std::string> names) {
    JOIST_ASSERT(!parts.empty() && parts.size() == names.size());
    check_one_test(parts, names);
    Results all = parts.front();
    all.metrics = {};
    all.shards.clear();
    all.notes.clear();
    all.is_one_shard = false;
    std::size_t longest = 0;
    for (const Results& one : parts) {
        all.overlap.merge(one.overlap);
        longest = std::max(longest, one.metrics.seconds.size());
    }
    for (Results& one : parts) add_shard(all, one, std::chrono::seconds(longest));
    std::ranges::sort(all.shards);
    if (const auto spread = all.overlap.spread(); spread > ShardOverlap::tolerated_spread) {
        add_once(
            all.notes,
            fmt::format(
                "the shards started up to {:.1f} s apart, so the load was not whole all the time",
                Seconds(spread).count()));
    }
    for (const std::string& rule : all.stopped_by)
        add_once(all.notes, fmt::format("a shard was stopped early, when it missed `{}`", rule));
    if (!all.has_successes_apart) {
        add_once(
            all.notes,
            "an older Joist timed failures together with successes, so the percentiles may be low");
    }
    return all;
}

}  // namespace

std::string note_on_one_shard(std::uint64_t shard_count) {
    return fmt::format("this is one shard of {}; `joist report` gives the verdict on them all",
                       shard_count);
}

Results read_results(const fs::path& file) {
    const std::string text = read_file(file);
    try {
        return read_json_report(text);
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(fmt::format("{} is not a summary from `joist load --json`: {}",
                                             file.string(), error.what()));
    }
}

Results merge_shards(std::span<const fs::path> files) {
    std::vector<Results> parts;
    for (const fs::path& file : files) parts.push_back(read_results(file));
    return merge_named(std::move(parts), std::vector<std::string>(files.begin(), files.end()));
}

Results merge_shards(std::vector<Results> shards) {
    std::vector<std::string> names;
    for (const Results& one : shards)
        names.push_back(fmt::format("the report of shard {}", fmt::join(one.shards, ", ")));
    return merge_named(std::move(shards), names);
}

}  // namespace joist::load
