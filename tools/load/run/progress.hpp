// For as long as it lives, a thread that gathers a test's figures, and tells of them on standard
// error: on a terminal in one line that is drawn again and again, and elsewhere now and then.
#pragma once

#include <thread>

#include "tools/load/run/test.hpp"

namespace joist::load {

class Progress {
public:
    // The figures are its own until it is destroyed.
    Progress(Test& test, Metrics& metrics, bool is_quiet);

private:
    void run(const std::stop_token& stop);
    std::string line(Duration now) const;

    Test& test_;
    Metrics& metrics_;
    bool is_quiet_;
    std::jthread thread_;
};

}  // namespace joist::load
