// A shard's side of protocol.hpp. For as long as it lives, a thread of its own reads the orders,
// opens the test's gate or stops the test, and writes heartbeats.
#pragma once

#include <mutex>
#include <thread>

#include "tools/load/kubernetes/pod_options.hpp"
#include "tools/load/kubernetes/protocol.hpp"
#include "tools/load/metrics/verdict.hpp"
#include "tools/load/run/load_test.hpp"

namespace joist::load {

// Whether there is a coordinator. A Job that was made from a dry run has none, and needs no agent.
bool is_attended(const PodOptions& pod);

class ShardAgent {
public:
    // Closes the test's gate, so the VM must not have started. A SignalWatch must exist already.
    ShardAgent(const PodOptions& pod, LoadTest& test);

    // For the thread that collects the metrics.
    void see(const Metrics& metrics, Duration now);

private:
    void run(const std::stop_token& stop);
    void obey(const Order& order);
    void beat(Heartbeat::Stage stage);

    const PodOptions& pod_;
    LoadTest& test_;
    bool has_seen_probe_ = false;
    bool has_seen_stop_ = false;
    std::mutex mutex_;
    Heartbeat figures_;  // under the mutex
    std::jthread thread_;
};

// Writes the report to the log, and returns the exit code for the shard's own verdict.
int send_report(const PodOptions& pod, const Results& results);

}  // namespace joist::load
