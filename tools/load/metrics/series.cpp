#include "tools/load/metrics/series.hpp"

#include <utility>

namespace joist::load {

void SecondStats::merge(const SecondStats& other) {
    requests += other.requests;
    failed += other.failed;
    dropped += other.dropped;
    users += other.users;
    latency.merge(other.latency);
}

void StepSeries::double_intervals() {
    seconds_each *= 2;
    for (const auto& [number, stats] : std::exchange(intervals, {}))
        intervals[number / 2].merge(stats);
}

void StepSeries::add(std::uint64_t second, const SecondStats& stats) {
    while (second / seconds_each >= most_intervals) double_intervals();
    intervals[second / seconds_each].merge(stats);
}

void StepSeries::merge(const StepSeries& other, std::uint64_t delay) {
    while (seconds_each < other.seconds_each) double_intervals();
    for (const auto& [number, stats] : other.intervals)
        add(number * other.seconds_each + other.seconds_each / 2 + delay, stats);
}

}  // namespace joist::load
