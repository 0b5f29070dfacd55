// JUnit's XML, which CI servers show as a list of tests. Any thread may use this.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/text/quantities.hpp"

namespace joist {

struct JunitCase {
    // An error means that the test could not tell.
    enum class Outcome : std::uint8_t { passed, failure, error };

    std::string name;
    Outcome outcome = Outcome::passed;
    // Its first line is a summary. For a case that has passed, it is shown before the output.
    std::string message{};
    std::string output{};
    std::string file{};  // empty if the case has none
    std::optional<Duration> time{};
};

struct JunitSuite {
    std::string name;
    std::vector<JunitCase> cases{};
    Duration time{};
    std::string output{};
};

std::string junit_document(const std::vector<JunitSuite>& suites);

}  // namespace joist
