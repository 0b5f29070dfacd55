#include "tools/load/search/rate_search.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace joist::load {
namespace {

// A trial with fewer arrivals than this would say nothing.
constexpr double fewest_arrivals = 10;

// So that the rate which a report shows is the very one that was tried.
double to_three_figures(double rate) {
    const double exponent = std::floor(std::log10(rate)) - 2;
    const double power = std::pow(10, std::abs(exponent));
    return exponent < 0 ? std::round(rate * power) / power : std::round(rate / power) * power;
}

}  // namespace

std::optional<Trial> RateSearch::next(const Trials& trials) const {
    const double floor = std::min(fewest_arrivals / Seconds(length).count(), first_rate);
    const auto full = [&](double rate) {
        return Trial{std::clamp(to_three_figures(rate), floor, ceiling), length};
    };
    const auto probe = [&](double rate) {
        const Duration shortest = std::min<Duration>(length, std::chrono::seconds(1));
        const Duration time = std::max(length / 5, shortest);
        return rate < ceiling && time < length ? Trial{rate, time, true}
                                               : Trial{std::min(rate, ceiling), length};
    };
    if (trials.empty()) return probe(first_rate);
    const Trial& last = trials.back();
    if (last.is_probe && last.outcome == Trial::Outcome::held) return probe(2 * last.rate);
    if (last.is_probe)
        return trials.size() == 1 ? Trial{first_rate, length}
                                  : full(last.rate / std::numbers::sqrt2);

    const Trial* low = trials.highest_held();
    const Trial* high = trials.lowest_not_held();
    if (low != nullptr && high != nullptr) {
        if (high->rate <= low->rate * precision) return std::nullopt;
        return full(std::sqrt(low->rate * high->rate));
    }
    // The first full trial lies half-way between two probes, and the second is at one of those.
    const bool is_after_probes = trials.size() > 2 && trials[trials.size() - 2].is_probe;
    const double step = is_after_probes ? std::numbers::sqrt2 : 2;
    if (low != nullptr)
        return low->rate < ceiling ? std::optional(full(low->rate * step)) : std::nullopt;
    return high->rate > floor * precision ? std::optional(full(high->rate / step)) : std::nullopt;
}

}  // namespace joist::load
