// What the figures of a run come to.
#pragma once

#include <optional>

#include "tools/load/figures/figures.hpp"
#include "tools/load/plan/profile.hpp"
#include "tools/load/plan/threshold.hpp"

namespace joist::load {

// All that a verdict and a report are made from.
struct Results {
    std::string target;  // the URL or the script
    std::string load;    // in words, and the same for every shard
    std::uint64_t seed = 0;
    std::chrono::milliseconds started_at{};  // Unix time
    std::uint64_t shard_count = 1;
    std::vector<std::uint64_t> shards{0};  // those that these results cover
    bool is_one_shard = false;             // and so is not expected to cover the others
    std::vector<Threshold> thresholds;
    Duration most_lag{};
    bool is_interrupted = false;
    std::vector<std::string> notes;
    Figures figures;
};

struct Verdict {
    enum class Kind : std::uint8_t { passed, failed, invalid, interrupted };

    struct Ruling {
        const Threshold* threshold;
        std::optional<double> value;  // empty without samples
        bool has_passed;

        std::string shown_value() const;
    };

    // It points into the results.
    explicit Verdict(const Results& results);

    std::string_view name() const;
    int exit_code() const;

    Kind kind = Kind::passed;
    std::vector<std::string> reasons;
    std::vector<Ruling> rulings;
};

}  // namespace joist::load
