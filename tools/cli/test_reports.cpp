#include "tools/cli/test_reports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "tools/text/junit.hpp"
#include "tools/text/printable.hpp"

namespace joist::cli {
namespace {

std::string indented_lines(std::string_view text, std::string_view margin) {
    std::string shown;
    for (const char c : printable(text, true)) {
        if (shown.empty() || shown.back() == '\n') shown += margin;
        shown += c;
    }
    if (!shown.empty() && shown.back() != '\n') shown += '\n';
    return shown;
}

JunitCase as_junit_case(const TestFunction& test, const TestResult& result) {
    const std::string replay = result.replay.empty() ? "" : "to replay it:\n" + result.replay;
    return {
        .name = test.function,
        .outcome = result.has_passed() ? JunitCase::Outcome::passed : JunitCase::Outcome::failure,
        .message = result.failure + replay,
        .output = result.output,
        .file = test.file.string(),
        .time = result.time};
}

}  // namespace

std::string describe_test(const FinishedTest& finished) {
    const auto& [test, result] = finished;
    if (result.has_passed())
        return fmt::format("ok    {} ({})\n", test.name, show_duration(result.time));
    std::string text = fmt::format("FAIL  {} in {}\n{}", test.name, printable(test.file.string()),
                                   indented_lines(result.failure, "    "));
    if (!result.output.empty())
        text += "    its output:\n" + indented_lines(result.output, "        ");
    if (!result.replay.empty())
        text += fmt::format("    to replay it:\n        {}\n", result.replay);
    return text;
}

std::size_t count_failures(std::span<const FinishedTest> tests) {
    return static_cast<std::size_t>(std::ranges::count_if(
        tests, [](const FinishedTest& finished) { return !finished.result.has_passed(); }));
}

std::string junit_report(std::span<const FinishedTest> tests) {
    std::vector<JunitSuite> suites;
    for (const auto& [test, result] : tests) {
        if (suites.empty() || suites.back().cases.back().file != test.file.string())
            suites.push_back({test.module});
        suites.back().cases.push_back(as_junit_case(test, result));
        suites.back().time += result.time;
    }
    return junit_document(suites);
}

}  // namespace joist::cli
