#include "tools/cli/test_reports.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/text/escaping.hpp"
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

std::string junit_totals(std::span<const FinishedTest> tests) {
    Seconds time{};
    for (const FinishedTest& finished : tests) time += finished.result.time;
    return fmt::format(R"(tests="{}" failures="{}" errors="0" time="{:.3f}")", tests.size(),
                       count_failures(tests), time.count());
}

std::string junit_case(const TestFunction& test, const TestResult& result) {
    std::string xml =
        fmt::format(R"(    <testcase classname="{}" name="{}" file="{}" time="{:.3f}">)",
                    markup_text(test.module), markup_text(test.function),
                    markup_text(test.file.string()), Seconds(result.time).count());
    xml += '\n';
    if (!result.has_passed()) {
        const std::string_view failure = result.failure;
        const std::string replay = result.replay.empty() ? "" : "to replay it:\n" + result.replay;
        xml += fmt::format("      <failure message=\"{}\">{}</failure>\n",
                           markup_text(failure.substr(0, failure.find('\n'))),
                           markup_text(result.failure + replay, true));
    }
    if (!result.output.empty())
        xml += fmt::format("      <system-out>{}</system-out>\n", markup_text(result.output, true));
    return xml + "    </testcase>\n";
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
    std::string xml = fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n",
                                  junit_totals(tests));
    while (!tests.empty()) {
        const TestFunction& first = tests.front().test;
        std::size_t count = 1;
        while (count < tests.size() && tests[count].test.file == first.file) ++count;
        xml += fmt::format("  <testsuite name=\"{}\" {}>\n", markup_text(first.module),
                           junit_totals(tests.first(count)));
        for (const auto& [test, result] : tests.first(count)) xml += junit_case(test, result);
        xml += "  </testsuite>\n";
        tests = tests.subspan(count);
    }
    return xml + "</testsuites>\n";
}

}  // namespace joist::cli
