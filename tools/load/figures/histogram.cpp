#include "tools/load/figures/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace joist::load {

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
Duration BasicHistogram<bits>::percentile(double percent) const {
    // 99.9% of 1000 is 999, though the product is a little over.
    const double rank = std::max(std::ceil(percent / 100 * static_cast<double>(count) - 1e-6), 1.0);
    std::size_t bucket = first_bucket;
    std::uint64_t seen = 0;
    for (const std::uint64_t here : buckets) {
        seen += here;
        if (static_cast<double>(seen) >= rank) break;
        ++bucket;
    }
    const std::size_t shift = std::max<std::size_t>(bucket >> bits, 1) - 1;
    const std::uint64_t highest = ((bucket - (shift << bits) + 1) << shift) - 1;
    return std::min(Duration(static_cast<std::int64_t>(highest)), max);
}

template struct BasicHistogram<5>;
template struct BasicHistogram<7>;

}  // namespace joist::load
