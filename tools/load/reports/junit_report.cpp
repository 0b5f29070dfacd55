// The verdict of a load test as JUnit's XML, with a case for each threshold.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tools/load/reports/reports.hpp"
#include "tools/load/reports/summary.hpp"
#include "tools/text/junit.hpp"

namespace joist::load {

// Some case fails whenever the verdict is not `passed`, so a CI server agrees with the exit code.
std::string junit_report(const Results& results, const Verdict& verdict) {
    using enum JunitCase::Outcome;
    std::vector<JunitCase> cases;
    for (const Verdict::ThresholdResult& judgement : verdict.judged_thresholds) {
        cases.push_back(
            {judgement.threshold->rule, judgement.has_passed ? passed : failure, judgement.line()});
    }
    if (results.trials) {
        cases.push_back({"a rate holds",
                         results.trials->highest_held() != nullptr ? passed : failure,
                         search_outcome(*results.trials)});
    }
    const bool is_failed = verdict.kind == Verdict::Kind::failed;
    const bool is_valid = is_failed || verdict.kind == Verdict::Kind::passed;
    const std::string why =
        fmt::format("{}{}{}", verdict.name(), verdict.reasons.empty() ? "" : ": ",
                    fmt::join(verdict.reasons, "; "));
    if (is_failed && std::ranges::count(cases, failure, &JunitCase::outcome) == 0)
        cases.push_back({"the run passes", failure, why});
    cases.push_back({"the run is valid", is_valid ? passed : error, is_valid ? "" : why});
    return junit_document(
        {{results.target, cases, results.metrics.duration, text_report(results, verdict, false)}});
}

}  // namespace joist::load
