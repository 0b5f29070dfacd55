// Counters of times, in buckets whose width grows with the time, so that memory is bounded and two
// histograms add up exactly. One thread at a time may use one.
#pragma once

#include <cstdint>
#include <vector>

#include "tools/text/quantities.hpp"

namespace joist::load {

// The position of a percentile in a sorted list of `count` times, counted from 1.
std::uint64_t rank_of(double percent, std::uint64_t count);

// Each doubling of the time has 2^bits buckets.
template <int bits>
struct BasicHistogram {
    static constexpr std::size_t most_buckets = std::size_t{64 - bits} << bits;

    void add(Duration time);
    void merge(const BasicHistogram& other);
    // Removes up to that many of the longest times, and gives them.
    BasicHistogram take_slowest(std::uint64_t wanted);

    bool empty() const { return count == 0; }
    // The histogram must not be empty. The result is never below the true value, and over by
    // 2^-bits at most.
    Duration percentile(double percent) const;
    Duration mean() const { return Duration(static_cast<std::int64_t>(sum / double(count))); }

    static Duration highest_in(std::size_t bucket);
    std::size_t end_bucket() const { return first_bucket + buckets.size(); }
    std::uint64_t count_in(std::size_t bucket) const {
        return bucket - first_bucket < buckets.size() ? buckets[bucket - first_bucket] : 0;
    }

    std::uint64_t count = 0;
    double sum = 0;  // nanoseconds
    Duration max{};
    std::size_t first_bucket = 0;
    std::vector<std::uint64_t> buckets;

private:
    void cover(std::size_t first, std::size_t end);
};

using Histogram = BasicHistogram<7>;

}  // namespace joist::load
