#include "tools/load/metrics/times.hpp"

#include "vm/assert.hpp"

#include <algorithm>

namespace joist::load {
namespace {

template <int bits>
BasicHistogram<bits> joined(const BasicTimes<bits>& times, std::initializer_list<Ending> endings) {
    BasicHistogram<bits> all;
    for (const Ending ending : endings) all.merge(times[ending]);
    return all;
}

// Goes down from the slowest bucket, taking in each one's failures, until too few successes are
// quicker to reach the percentile. `endless` is a count of requests that are slower than any other.
template <int bits>
Duration raised_percentile(const BasicHistogram<bits>& successes,
                           const BasicHistogram<bits>& failures, std::uint64_t endless,
                           double percent) {
    JOIST_ASSERT(!successes.empty());
    std::uint64_t counted = successes.count + endless;
    std::uint64_t quicker = successes.count;
    std::size_t bucket = std::max(successes.end_bucket(), failures.end_bucket());
    do {
        --bucket;
        counted += failures.count_in(bucket);
        quicker -= successes.count_in(bucket);
    } while (quicker >= rank_of(percent, counted));
    const Duration slowest =
        failures.count_in(bucket) != 0 ? std::max(successes.max, failures.max) : successes.max;
    return std::min(successes.highest_in(bucket), slowest);
}

}  // namespace

template <int bits>
void BasicTimes<bits>::merge(const BasicTimes& other) {
    for (std::size_t i = 0; i < by_ending.size(); ++i) by_ending[i].merge(other.by_ending[i]);
}

template <int bits>
std::uint64_t BasicTimes<bits>::count() const {
    std::uint64_t all = 0;
    for (const BasicHistogram<bits>& part : by_ending) all += part.count;
    return all;
}

template <int bits>
double BasicTimes<bits>::total_nanoseconds() const {
    double all = 0;
    for (const BasicHistogram<bits>& part : by_ending) all += part.sum;
    return all;
}

template <int bits>
bool BasicTimes<bits>::empty() const {
    return successes().empty() && (*this)[Ending::failed].empty() &&
           (*this)[Ending::timed_out].empty();
}

template <int bits>
Duration BasicTimes<bits>::percentile(double percent) const {
    const auto failures = joined(*this, {Ending::failed, Ending::timed_out, Ending::broken_off});
    if (!successes().empty()) return raised_percentile(successes(), failures, 0, percent);
    return std::max(joined(*this, {Ending::failed, Ending::timed_out}).percentile(percent),
                    failures.percentile(percent));
}

template <int bits>
std::optional<Duration> BasicTimes<bits>::percentile_with_endless_timeouts(double percent) const {
    const std::uint64_t endless = (*this)[Ending::timed_out].count;
    if (successes().count < rank_of(percent, successes().count + endless)) return std::nullopt;
    return raised_percentile(successes(), joined(*this, {Ending::failed, Ending::broken_off}),
                             endless, percent);
}

template <int bits>
Duration BasicTimes<bits>::mean() const {
    auto failures = joined(*this, {Ending::failed, Ending::timed_out, Ending::broken_off});
    if (successes().empty())
        return std::max(joined(*this, {Ending::failed, Ending::timed_out}).mean(), failures.mean());
    double sum = successes().sum;
    auto count = static_cast<double>(successes().count);
    for (std::size_t bucket = failures.end_bucket(); bucket-- > failures.first_bucket;) {
        const auto time =
            static_cast<double>(std::min(failures.highest_in(bucket), failures.max).count());
        if (time <= sum / count) break;
        sum += time * static_cast<double>(failures.count_in(bucket));
        count += static_cast<double>(failures.count_in(bucket));
    }
    return Duration(static_cast<std::int64_t>(sum / count));
}

template struct BasicTimes<5>;
template struct BasicTimes<7>;

}  // namespace joist::load
