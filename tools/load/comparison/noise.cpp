#include "tools/load/comparison/noise.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "vm/assert.hpp"

namespace joist::load {
namespace {

// Student's t for one chance in 200, by the number of batches from three on.
constexpr std::array<double, most_batches - 2> student_t{9.92, 5.84, 4.60, 4.03};
// A single pause falls in one batch, or across two.
constexpr std::size_t batches_beyond_a_pause = 3;

// For a change that lasts through the run.
double steady_rise(std::span<const double> rises) {
    const auto count = static_cast<double>(rises.size());
    const double mean = std::accumulate(rises.begin(), rises.end(), 0.0) / count;
    double squares = 0;
    for (const double rise : rises) squares += (rise - mean) * (rise - mean);
    return mean - student_t[rises.size() - 3] * std::sqrt(squares / (count - 1) / count);
}

// For a change that is large but uneven, as when a server gives way half-way up a ramp. A batch
// that went the other way shows how far chance reaches.
double large_rise(std::span<const double> rises, double swing) {
    std::vector<double> sorted(rises.begin(), rises.end());
    std::ranges::sort(sorted, std::greater());
    const double shared = sorted[std::min(sorted.size(), batches_beyond_a_pause) - 1];
    return shared - std::log(swing) + std::min(sorted.back(), 0.0);
}

}  // namespace

double sure_rise(std::span<const double> rises, double swing) {
    JOIST_ASSERT(!rises.empty() && rises.size() <= most_batches);
    // Two or three batches say little of their own spread, but it is enough that they all agree.
    const auto [least, most] = std::ranges::minmax(rises);
    const double spreads = rises.size() > 2 ? 2 : 3;
    const double agreed = rises.size() > 1 ? least - spreads * (most - least) : -HUGE_VAL;
    return std::max(
        {large_rise(rises, swing), agreed, rises.size() >= 3 ? steady_rise(rises) : -HUGE_VAL});
}

std::pair<double, double> percentile_range(double percent, std::uint64_t count) {
    constexpr double deviations = 2.5;
    const double reach =
        deviations * std::sqrt(percent * (100 - percent) / static_cast<double>(count));
    return {std::max(percent - reach, 0.0), std::min(percent + reach, 100.0)};
}

double burstiness(std::span<const Proportion> batches) {
    Proportion all;
    for (const Proportion& batch : batches) all = {all.part + batch.part, all.whole + batch.whole};
    if (all.part == 0 || all.part >= all.whole) return 1;
    double squares = 0;
    double count = 0;
    for (const Proportion& batch : batches) {
        if (batch.whole == 0) continue;
        const double expected = all.share() * static_cast<double>(batch.whole);
        squares += std::pow(static_cast<double>(batch.part) - expected, 2) /
                   (expected * (1 - all.share()));
        ++count;
    }
    return count > 1 ? std::max(squares / (count - 1), 1.0) : 1;
}

double noise_between(Proportion a, Proportion b, double burst) {
    constexpr double deviations = 3;
    JOIST_ASSERT(a.whole != 0 && b.whole != 0);
    const double share = std::min(Proportion{a.part + b.part, a.whole + b.whole}.share(), 1.0);
    return deviations *
           std::sqrt(burst * share * (1 - share) *
                     (1 / static_cast<double>(a.whole) + 1 / static_cast<double>(b.whole)));
}

}  // namespace joist::load
