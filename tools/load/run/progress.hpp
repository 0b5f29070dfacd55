// For as long as it lives, a thread that collects a test's metrics and shows its progress on
// standard error. On a terminal it redraws one line, and elsewhere it adds a line every few
// seconds.
#pragma once

#include <thread>

#include "tools/load/run/load_test.hpp"

namespace joist::load {

class Progress {
public:
    // No other thread may touch the metrics until this is destroyed.
    Progress(LoadTest& test, Metrics& metrics, bool is_quiet);

private:
    void run(const std::stop_token& stop);
    std::string line(Duration now) const;

    LoadTest& test_;
    Metrics& metrics_;
    bool is_quiet_;
    std::jthread thread_;
};

}  // namespace joist::load
