// Whether a run of a load test is worse than an earlier one. Any thread may use these.
#pragma once

#include <string>
#include <vector>

#include "tools/load/metrics/verdict.hpp"
#include "tools/load/reports/chart.hpp"
#include "tools/load/reports/reports.hpp"

namespace joist::load {

constexpr double default_tolerance = 0.1;

// One figure of both runs.
struct Difference {
    enum class Outcome : std::uint8_t {
        same,   // within the tolerance
        noise,  // past the tolerance, but not surely so
        better,
        worse
    };

    std::string subject;  // a step, a timer or a check; empty for the whole run
    std::string figure;   // as a threshold names it
    Quantity quantity = Quantity::seconds;
    double before = 0;
    double after = 0;
    Outcome outcome = Outcome::same;
};

struct Comparison {
    // The results must outlast it. The tolerance is a share of the earlier run's figure.
    Comparison(const Results& old_results, const Results& new_results, double tolerated);

    bool has(Difference::Outcome outcome) const;
    // Writes its reports, and returns the exit code.
    int write(const ReportFiles& files) const;

    const Results& before;
    const Results& after;
    double tolerance;
    std::vector<Difference> differences;
    std::vector<std::string> notes;  // on what makes the runs hard to compare
};

}  // namespace joist::load
