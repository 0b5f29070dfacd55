// What one scheduler has recorded since its metrics were last collected. One thread at a time may
// use it.
//
// Recording is on the path of every request, so a request is added only to its own step. The totals
// of the run are worked out from the steps by the thread that collects them.
#pragma once

#include "tools/load/metrics/metrics.hpp"

namespace joist::load {

// Requests are recorded with add(). All else goes straight into the members of Metrics.
class MetricsBuffer : public Metrics {
public:
    // If this is the step's first failure of its kind, gives the example for the caller to finish.
    FailureExample* add(const Sample& sample);
    void add_to(Metrics& metrics) const;

private:
    struct Step {
        StepStats stats;
        std::map<std::uint64_t, SecondStats> seconds;
    };

    BoundedMap<Step, most_names> in_totals_;
    BoundedMap<Step, most_names> outside_totals_;
};

}  // namespace joist::load
