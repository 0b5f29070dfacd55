// The times of requests, kept apart by how each ended, so that no failure improves a percentile or
// a mean. One thread at a time may use these.
//
// Such a statistic is taken over the successes, together with those failures that are at least as
// slow as the statistic itself. A slow failure thus raises it, and any number of quick ones leave
// it as it is.
#pragma once

#include <array>
#include <optional>

#include "tools/load/metrics/histogram.hpp"

namespace joist::load {

enum class Ending : std::uint8_t {
    succeeded,
    failed,  // with a whole reply
    timed_out,
    broken_off  // by any other error, or by the end of the run
};

template <int bits>
struct BasicTimes {
    static constexpr std::array ending_names{"succeeded", "failed", "timed_out", "broken_off"};

    BasicHistogram<bits>& operator[](Ending ending) { return by_ending[std::size_t(ending)]; }
    const BasicHistogram<bits>& operator[](Ending ending) const {
        return by_ending[std::size_t(ending)];
    }
    const BasicHistogram<bits>& successes() const { return (*this)[Ending::succeeded]; }
    void merge(const BasicTimes& other);
    // Both are of all the requests, however they ended.
    std::uint64_t count() const;
    double total_nanoseconds() const;

    // Requests that were broken off do not count here, since their times say nothing of the server.
    bool empty() const;
    // The times must not be empty. A timeout counts with the time for which it waited.
    // Without a success, the statistics are those of the failures.
    Duration percentile(double percent) const;
    Duration mean() const;

    // The percentile if no request that timed out would ever have been answered. It is empty if the
    // percentile falls among those. There must be a success.
    std::optional<Duration> percentile_with_endless_timeouts(double percent) const;

    std::array<BasicHistogram<bits>, ending_names.size()> by_ending;
};

using Times = BasicTimes<7>;
// There is one of these for each second of a run.
using CoarseTimes = BasicTimes<5>;

}  // namespace joist::load
