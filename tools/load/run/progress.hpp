// For as long as it lives, a thread that collects a test's metrics and shows its progress on
// standard error.
#pragma once

#include <functional>
#include <thread>
#include <vector>

#include "tools/load/run/load_test.hpp"

namespace joist::load {

// It is called on the collecting thread, with the metrics up to that time of the run.
using Watcher = std::function<void(const Metrics&, Duration now)>;

class Progress {
public:
    // No other thread may touch the metrics until this is destroyed.
    Progress(LoadTest& test, Metrics& metrics, bool is_quiet, std::vector<Watcher> watchers);

private:
    void run(const std::stop_token& stop);
    std::string line(Duration now) const;

    LoadTest& test_;
    Metrics& metrics_;
    bool is_quiet_;
    std::vector<Watcher> watchers_;
    std::jthread thread_;
};

}  // namespace joist::load
