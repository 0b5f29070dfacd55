// How the requests of a run, or of one step, went over time. One thread at a time may use these.
#pragma once

#include <cstdint>
#include <map>

#include "tools/load/metrics/times.hpp"

namespace joist::load {

// What ended in one second of the run, or in several that have been merged.
struct SecondStats {
    void merge(const SecondStats& other);

    std::uint64_t requests = 0;
    std::uint64_t failed = 0;
    std::uint64_t dropped = 0;
    std::uint64_t users = 0;  // the most that were at work at once
    CoarseTimes latency;
};

// The second of the run in which that time falls, counted from 0.
inline std::uint64_t second_of(Duration time) {
    return time.count() > 0 ? static_cast<std::uint64_t>(time / std::chrono::seconds(1)) : 0;
}

// The series of one step. A test may have hundreds of steps and last for days, so the intervals
// double in length whenever there would be too many.
struct StepSeries {
    static constexpr std::uint64_t most_intervals = 128;

    void add(std::uint64_t second, const SecondStats& stats);
    // The other's times are taken to be `delay` seconds later than it says.
    void merge(const StepSeries& other, std::uint64_t delay = 0);

    std::uint64_t seconds_each = 1;                  // a power of two
    std::map<std::uint64_t, SecondStats> intervals;  // by number, from 0

private:
    void double_intervals();
};

}  // namespace joist::load
