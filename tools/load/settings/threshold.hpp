// A rule that a load test must keep to pass, such as `login p99 < 250ms`. Any thread may read one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tools/text/quantities.hpp"

namespace joist::load {

struct Threshold {
    enum class Metric : std::uint8_t {
        percentile,
        mean,
        error_rate,
        check_rate,
        requests,
        failed,
        rate,
        count
    };
    enum class Relation : std::uint8_t { below, at_most, above, at_least, equal };

    // Throws std::runtime_error.
    static Threshold parse(std::string_view text);

    bool is_of_time() const { return metric == Metric::percentile || metric == Metric::mean; }
    bool is_of_count() const {
        return metric == Metric::requests || metric == Metric::failed || metric == Metric::count;
    }
    bool holds_for(double value) const;

    std::string rule;     // as it was written, without any `, stop`
    std::string subject;  // a step, check, counter or timer; empty for all steps or checks
    Metric metric = Metric::percentile;
    double percent = 100;
    Relation relation = Relation::below;
    double limit = 0;  // milliseconds for a time
    // From this time of the run on, a miss stops the run.
    std::optional<Duration> stops_after;
};

}  // namespace joist::load
