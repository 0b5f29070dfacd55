// The record of a search for the highest rate that a server sustains. One thread at a time may use
// these.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/text/quantities.hpp"

namespace joist::load {

// One run at one rate.
struct Trial {
    enum class Outcome : std::uint8_t { held, failed, invalid };
    static constexpr std::array outcome_names{"held", "failed", "invalid"};
    static constexpr std::array percents{50, 95, 99};

    double rate = 0;  // iterations a second
    Duration length{};
    // A probe is a short trial that only shows where to look, and decides nothing.
    bool is_probe = false;
    Outcome outcome = Outcome::held;
    std::string reason{};  // why it did not hold
    std::uint64_t requests = 0;
    std::uint64_t failed = 0;
    std::optional<std::array<Duration, percents.size()>> latency{};
};

struct Trials : std::vector<Trial> {
    // These leave out the probes, and are null if there is no such trial.
    const Trial* highest_held() const {
        const Trial* found = nullptr;
        for (const Trial& trial : *this) {
            if (trial.is_probe || trial.outcome != Trial::Outcome::held) continue;
            if (found == nullptr || trial.rate > found->rate) found = &trial;
        }
        return found;
    }
    const Trial* lowest_not_held() const { return lowest_of(Trial::Outcome::invalid); }
    const Trial* lowest_failed() const { return lowest_of(Trial::Outcome::failed); }

private:
    // Of those that failed, or had that outcome.
    const Trial* lowest_of(Trial::Outcome outcome) const {
        const Trial* found = nullptr;
        for (const Trial& trial : *this) {
            const bool is_wanted =
                trial.outcome == Trial::Outcome::failed || trial.outcome == outcome;
            if (trial.is_probe || !is_wanted) continue;
            if (found == nullptr || trial.rate < found->rate) found = &trial;
        }
        return found;
    }
};

}  // namespace joist::load
