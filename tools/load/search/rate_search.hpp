// Chooses the trials of a search for the highest rate that holds. Any thread may use this.
//
// Short probes double the rate until one fails, which shows where to look. Trials of full length
// then close in from there, and only they decide. So no rate is more than twice one that has held.
#pragma once

#include <optional>

#include "tools/load/metrics/trials.hpp"

namespace joist::load {

struct RateSearch {
    // The search ends when a rate that failed is within this ratio of one that held.
    static constexpr double precision = 1.05;

    // The rate and the length of the trial that follows these, or nothing if the search is over.
    std::optional<Trial> next(const Trials& trials) const;

    double first_rate = 0;
    double ceiling = highest_rate;
    Duration length{};  // of a full trial
};

}  // namespace joist::load
