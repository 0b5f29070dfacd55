// Turns the metrics of a run into charts. Any thread may use these.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/load/metrics/verdict.hpp"
#include "tools/load/reports/chart.hpp"

namespace joist::load {

// A run, or one of its steps, cut into few enough intervals to draw.
class Timeline {
public:
    explicit Timeline(const Results& results);
    Timeline(const Results& results, const StepSeries& series);

    // For each interval, in seconds.
    std::vector<std::optional<double>> latencies(double percent) const;

    Chart outcomes() const;
    Chart latency() const;
    Chart users() const;
    Chart latency_against_rate() const;

private:
    Timeline(const Results& results, const std::map<std::uint64_t, SecondStats>& intervals,
             std::uint64_t seconds_each);

    // A chart over the time of the run, with no series yet.
    Chart blank(std::string title, Quantity quantity) const;
    double rate_in(std::size_t point, std::uint64_t count) const;
    std::string clock_at(std::uint64_t second) const;

    std::chrono::milliseconds started_;  // Unix time
    double length_;                      // seconds
    double sending_;
    std::uint64_t seconds_each_;
    std::vector<SecondStats> points_;
};

// One part of a distribution. Its bars are shares of `whole` requests.
struct Population {
    std::string name;
    const char* colour;
    Histogram times;
    std::uint64_t whole;
};

// How many requests took how long, on a logarithmic scale of time.
Chart distribution(std::span<const Population> populations);

// The latency of each trial of a search, against its rate.
Chart trials_chart(const Trials& trials);

}  // namespace joist::load
