#include "tools/text/junit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "tools/text/escaping.hpp"

namespace joist {
namespace {

std::string junit_totals(std::span<const JunitSuite> suites) {
    std::size_t tests = 0;
    std::ptrdiff_t failures = 0;
    std::ptrdiff_t errors = 0;
    Seconds time{};
    for (const JunitSuite& suite : suites) {
        tests += suite.cases.size();
        failures +=
            std::ranges::count(suite.cases, JunitCase::Outcome::failure, &JunitCase::outcome);
        errors += std::ranges::count(suite.cases, JunitCase::Outcome::error, &JunitCase::outcome);
        time += suite.time;
    }
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" time="{:.3f}")", tests, failures,
                       errors, time.count());
}

std::string junit_output(std::string_view margin, std::string_view output) {
    if (output.empty()) return {};
    return fmt::format("{}<system-out>{}</system-out>\n", margin, markup_text(output, true));
}

std::string junit_case(const JunitSuite& suite, const JunitCase& test) {
    std::string xml = fmt::format(R"(    <testcase classname="{}" name="{}")",
                                  markup_text(suite.name), markup_text(test.name));
    if (!test.file.empty()) xml += fmt::format(R"( file="{}")", markup_text(test.file));
    if (test.time) xml += fmt::format(R"( time="{:.3f}")", Seconds(*test.time).count());
    xml += ">\n";
    const bool has_passed = test.outcome == JunitCase::Outcome::passed;
    if (!has_passed) {
        xml += fmt::format("      <{0} message=\"{1}\">{2}</{0}>\n",
                           test.outcome == JunitCase::Outcome::failure ? "failure" : "error",
                           markup_text(test.message.substr(0, test.message.find('\n'))),
                           markup_text(test.message, true));
    }
    xml += junit_output("      ", has_passed ? test.message + test.output : test.output);
    return xml + "    </testcase>\n";
}

}  // namespace

std::string junit_document(const std::vector<JunitSuite>& suites) {
    std::string xml = fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n",
                                  junit_totals(suites));
    for (const JunitSuite& suite : suites) {
        xml += fmt::format("  <testsuite name=\"{}\" {}>\n", markup_text(suite.name),
                           junit_totals({&suite, 1}));
        for (const JunitCase& test : suite.cases) xml += junit_case(suite, test);
        xml += junit_output("    ", suite.output);
        xml += "  </testsuite>\n";
    }
    return xml + "</testsuites>\n";
}

}  // namespace joist
