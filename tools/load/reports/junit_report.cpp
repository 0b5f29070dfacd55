#include "tools/load/reports/junit_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tools/load/reports/reports.hpp"
#include "tools/load/reports/summary.hpp"
#include "tools/text/escaping.hpp"

namespace joist::load {

std::string junit_document(std::string_view suite, std::span<const JunitCase> cases, Duration time,
                           std::string_view output) {
    using enum JunitCase::Outcome;
    const std::string totals =
        fmt::format(R"(tests="{}" failures="{}" errors="{}" time="{:.3f}")", cases.size(),
                    std::ranges::count(cases, failure, &JunitCase::outcome),
                    std::ranges::count(cases, error, &JunitCase::outcome), Seconds(time).count());
    std::string xml = fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n"
        "  <testsuite name=\"{1}\" {0}>\n",
        totals, markup_text(suite));
    for (const JunitCase& test : cases) {
        xml += fmt::format(R"(    <testcase classname="{}" name="{}">)", markup_text(suite),
                           markup_text(test.name));
        if (test.outcome != passed) {
            xml += fmt::format(R"(<{0} message="{1}">{1}</{0}>)",
                               test.outcome == failure ? "failure" : "error",
                               markup_text(test.message));
        } else if (!test.message.empty()) {
            xml += fmt::format("<system-out>{}</system-out>", markup_text(test.message));
        }
        xml += "</testcase>\n";
    }
    return xml + fmt::format("    <system-out>{}</system-out>\n  </testsuite>\n</testsuites>\n",
                             markup_text(output, true));
}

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
    return junit_document(results.target, cases, results.metrics.duration,
                          text_report(results, verdict, false));
}

}  // namespace joist::load
