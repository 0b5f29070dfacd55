// How much of the difference between two runs is sure, and how much may be noise. Any thread may
// use these.
//
// Requests are not independent samples: a pause of the server or of the machine slows hundreds of
// them at once. So the count of requests gives only the least that the noise can be. The rest is
// measured, by cutting both runs into a few batches of whole seconds and comparing batch with
// batch. Pairing them also cancels what both runs have in common, such as a ramp or a warm-up.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

namespace joist::load {

// Few and long batches are nearly independent of each other, where single seconds are not.
constexpr std::size_t most_batches = 6;

// Each of `rises` is the logarithm of the ratio of a figure in one batch of each run. Gives the
// logarithm of the rise that is sure, which is not above zero if none is. `swing` is the ratio by
// which that figure may well differ by chance, in a stretch of which nothing else is known.
double sure_rise(std::span<const double> rises, double swing);

// The lowest and the highest percentile that a sample of that size cannot tell from `percent`.
std::pair<double, double> percentile_range(double percent, std::uint64_t count);

// How many of some trials had an outcome, such as failing.
struct Proportion {
    double share() const { return static_cast<double>(part) / static_cast<double>(whole); }

    std::uint64_t part = 0;
    std::uint64_t whole = 0;
};

// How many times more the batches vary than they would if each outcome came by itself. It is at
// least 1, and is about the size of a burst.
double burstiness(std::span<const Proportion> batches);

// The difference that chance may well put between two shares. Neither may be of no trials.
double noise_between(Proportion a, Proportion b, double burst);

}  // namespace joist::load
