// The results of a run, and whether they pass. One thread at a time may use these.
#pragma once

#include <optional>

#include "tools/load/metrics/metrics.hpp"
#include "tools/load/metrics/trials.hpp"
#include "tools/load/settings/load_profile.hpp"
#include "tools/load/settings/threshold.hpp"

namespace joist::load {

// The exit codes that load tests add to those of any run.
constexpr int invalid_test = 3;
constexpr int failed_test = 99;

// When the shards sent their load, in Unix time. A set-up is no part of it.
struct ShardOverlap {
    void merge(const ShardOverlap& other);
    std::chrono::milliseconds spread() const { return last_start - first_start; }

    // Machines' clocks and launches differ by this much even when they are started together.
    static constexpr std::chrono::seconds tolerated_spread{1};

    std::chrono::milliseconds first_start{};
    std::chrono::milliseconds last_start{};
    std::chrono::milliseconds first_end{};
};

// All that a verdict and a report are made from.
struct Results {
    std::string target;  // the URL or the script
    std::string load;    // in words, and the same for every shard
    std::uint64_t seed = 0;
    std::chrono::milliseconds started_at{};  // Unix time
    std::uint64_t shard_count = 1;
    std::vector<std::uint64_t> shards{0};  // those that these results cover
    bool is_one_shard = false;             // made by one run, and not merged by `joist report`
    ShardOverlap overlap;
    std::vector<Threshold> thresholds;  // the test's own
    bool is_debugging = false;          // with --debug, no threshold applies
    // False for a report in format 1, whose times of successes have those of failures among them.
    bool has_successes_apart = true;
    Duration most_lag{};
    bool is_interrupted = false;
    std::vector<std::string> notes;
    // What went wrong outside the run, such as a shard that died. Each makes the test invalid.
    std::vector<std::string> faults;
    // The rules of the thresholds whose miss stopped the run, or a shard of it, before its time.
    std::vector<std::string> stopped_by;
    Metrics metrics;
    // With --find-max. All else is then of the highest trial that held, or else of the last.
    std::optional<Trials> trials;
};

struct Verdict {
    enum class Kind : std::uint8_t { passed, failed, invalid, interrupted };

    struct ThresholdResult {
        const Threshold* threshold;
        std::optional<double> value{};  // empty without samples
        bool has_passed = false;
        bool is_default = false;
        // The value is only how long the requests waited before they timed out.
        bool is_unbounded = false;

        std::string shown_value() const;
        // The rule and the value.
        std::string line() const;
    };

    // The verdict points into the results, which must outlast it.
    explicit Verdict(const Results& results);

    std::string_view name() const;
    int exit_code() const;

    Kind kind = Kind::passed;
    std::vector<std::string> reasons;
    std::vector<ThresholdResult> judged_thresholds;
};

}  // namespace joist::load
