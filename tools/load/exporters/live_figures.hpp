// The figures of a run so far, in the form that Prometheus and OpenTelemetry share: families of
// counters, gauges and histograms, with labels. One thread at a time may change them.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/load/metrics/metrics.hpp"

namespace joist::load {

// The upper bounds of the buckets of every histogram, in seconds. One more bucket has no bound.
constexpr std::array bucket_bounds{0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.0075,
                                   0.01,   0.025,   0.05,   0.075, 0.1,    0.25,  0.5,
                                   0.75,   1.0,     2.5,    5.0,   10.0,   30.0,  60.0};

struct Family {
    enum class Kind : std::uint8_t { counter, gauge, histogram };
    enum class Unit : std::uint8_t { none, seconds, bytes };
    // The values are valid UTF-8, without control characters.
    using Labels = std::vector<std::pair<std::string_view, std::string>>;

    struct Point {
        std::uint64_t count = 0;  // the value of a counter or a gauge
        double sum = 0;           // seconds
        std::array<std::uint64_t, bucket_bounds.size() + 1> buckets{};
    };

    // A counter and a histogram add to what they have.
    void add(Labels labels, std::uint64_t count);
    void add(Labels labels, const Histogram& times);

    Kind kind = Kind::counter;
    Unit unit = Unit::none;
    std::string_view help{};
    std::map<Labels, Point> points{};
};

struct LiveFigures {
    // Adds all of one run, as it stands at that time from its start.
    void add(const Metrics& metrics, Duration now);

    // By name, such as `step.requests`, without `joist`, the unit or `total`.
    std::map<std::string_view, Family> families;
};

}  // namespace joist::load
