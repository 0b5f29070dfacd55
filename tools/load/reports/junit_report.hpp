// JUnit's XML, which CI servers show as a list of tests. Any thread may use this.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "tools/text/quantities.hpp"

namespace joist::load {

struct JunitCase {
    // An error means that the test could not tell.
    enum class Outcome : std::uint8_t { passed, failure, error };

    std::string name;
    Outcome outcome = Outcome::passed;
    std::string message{};
};

// A document with one suite. `output` is shown with it.
std::string junit_document(std::string_view suite, std::span<const JunitCase> cases, Duration time,
                           std::string_view output);

}  // namespace joist::load
