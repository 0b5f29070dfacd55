// A stopwatch for the phases of one request. One thread at a time may use it.
#pragma once

#include <array>
#include <cstddef>

#include "tools/load/metrics/phases.hpp"
#include "vm/host/host.hpp"

namespace joist::load {

class PhaseClock {
public:
    // Ends the phase that is running, if any. A phase that comes twice, as when a request is sent
    // again, has the sum of its times.
    void begin(Phase phase, Instant now) {
        stop(now);
        running_ = static_cast<std::uint8_t>(phase);
        seen_ |= static_cast<std::uint8_t>(1U << running_);
        since_ = now;
    }

    void stop(Instant now) {
        if (running_ != phase_total) spent_[running_] += now - since_;
        running_ = phase_total;
    }

    // Those that have begun, with their times up to the last stop.
    Phases phases() const {
        Phases all;
        for (std::size_t index = 0; index < phase_total; ++index) {
            if ((seen_ >> index & 1) != 0) all.set(static_cast<Phase>(index), spent_[index]);
        }
        return all;
    }

private:
    static constexpr std::uint8_t phase_total = phase_names.size();

    std::array<Duration, phase_total> spent_{};
    Instant since_;
    std::uint8_t running_ = phase_total;  // for none
    std::uint8_t seen_ = 0;               // a bit for each phase
};

}  // namespace joist::load
