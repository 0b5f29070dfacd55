#include "tools/load/metrics/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace joist::load {

std::uint64_t rank_of(double percent, std::uint64_t count) {
    // 99.9% of 1000 is 999, though the product is a little over.
    const double rank = std::ceil(percent / 100 * static_cast<double>(count) - 1e-6);
    return std::max<std::uint64_t>(std::min(static_cast<std::uint64_t>(rank), count), 1);
}

template <int bits>
void BasicHistogram<bits>::cover(std::size_t first, std::size_t end) {
    if (buckets.empty()) first_bucket = first;
    if (first < first_bucket)
        buckets.insert(buckets.begin(), std::exchange(first_bucket, first) - first, 0);
    if (end > first_bucket + buckets.size()) buckets.resize(end - first_bucket);
}

template <int bits>
void BasicHistogram<bits>::add(Duration time) {
    const auto value = static_cast<std::uint64_t>(std::max(time, Duration::zero()).count());
    const int shift = std::max(static_cast<int>(std::bit_width(value)) - bits - 1, 0);
    const std::size_t bucket = (static_cast<std::size_t>(shift) << bits) + (value >> shift);
    if (bucket - first_bucket >= buckets.size()) cover(bucket, bucket + 1);
    ++buckets[bucket - first_bucket];
    ++count;
    sum += static_cast<double>(value);
    max = std::max(max, time);
}

template <int bits>
void BasicHistogram<bits>::merge(const BasicHistogram& other) {
    if (other.count == 0) return;
    cover(other.first_bucket, other.first_bucket + other.buckets.size());
    for (std::size_t i = 0; i < other.buckets.size(); ++i)
        buckets[other.first_bucket + i - first_bucket] += other.buckets[i];
    count += other.count;
    sum += other.sum;
    max = std::max(max, other.max);
}

template <int bits>
BasicHistogram<bits> BasicHistogram<bits>::take_slowest(std::uint64_t wanted) {
    if (wanted >= count) return std::exchange(*this, {});
    BasicHistogram slowest;
    for (std::size_t bucket = end_bucket(); bucket-- > first_bucket && slowest.count < wanted;) {
        const std::uint64_t taken = std::min(count_in(bucket), wanted - slowest.count);
        if (taken == 0) continue;
        const Duration time = std::min(highest_in(bucket), max);
        slowest.cover(bucket, bucket + 1);
        slowest.buckets.front() = taken;
        slowest.count += taken;
        slowest.sum += static_cast<double>(time.count()) * static_cast<double>(taken);
        slowest.max = std::max(slowest.max, time);
        buckets[bucket - first_bucket] -= taken;
    }
    count -= slowest.count;
    sum = std::max(sum - slowest.sum, 0.0);
    max = percentile(100);
    return slowest;
}

template <int bits>
Duration BasicHistogram<bits>::highest_in(std::size_t bucket) {
    const std::size_t shift = std::max<std::size_t>(bucket >> bits, 1) - 1;
    return Duration(static_cast<std::int64_t>(((bucket - (shift << bits) + 1) << shift) - 1));
}

template <int bits>
Duration BasicHistogram<bits>::percentile(double percent) const {
    const std::uint64_t rank = rank_of(percent, count);
    std::size_t bucket = first_bucket;
    std::uint64_t seen = 0;
    for (const std::uint64_t here : buckets) {
        seen += here;
        if (seen >= rank) break;
        ++bucket;
    }
    return std::min(highest_in(bucket), max);
}

template struct BasicHistogram<5>;
template struct BasicHistogram<7>;

}  // namespace joist::load
