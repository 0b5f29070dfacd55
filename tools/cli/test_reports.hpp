// The results of `joist test`, for people and as JUnit XML. Any thread may use these.
#pragma once

#include <span>
#include <string>

#include "tools/cli/test_isolation.hpp"
#include "tools/cli/test_search.hpp"

namespace joist::cli {

struct FinishedTest {
    TestFunction test;
    TestResult result;
};

// One line for a test that passed. A failure also has its cause, its output and its replay.
std::string describe_test(const FinishedTest& finished);

std::size_t count_failures(std::span<const FinishedTest> tests);

// It has a suite for each file, whose tests must be next to each other.
std::string junit_report(std::span<const FinishedTest> tests);

}  // namespace joist::cli
