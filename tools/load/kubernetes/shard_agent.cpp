#include "tools/load/kubernetes/shard_agent.hpp"

#include <unistd.h>

#include <condition_variable>
#include <csignal>

#include "tools/load/reports/reports.hpp"
#include "tools/text/files.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::load {
namespace {

constexpr std::chrono::milliseconds time_between_order_checks{50};
constexpr std::chrono::seconds time_between_heartbeats{1};

// The kubelet replaces the file in one step, but a reader may be on its way through the old folder.
std::optional<Order> present_order(const PodOptions& pod) {
    try {
        return Order::parse(read_file(pod.mounts / order_folder / order_file));
    } catch (const std::runtime_error&) {
        return std::nullopt;
    }
}

// The test then ends as it does on Ctrl-C, with its tear-down and its report.
void stop_test() { kill(getpid(), SIGTERM); }

}  // namespace

bool is_attended(const PodOptions& pod) {
    const std::optional<Order> order = present_order(pod);
    return !order || order->kind != Order::Kind::unattended;
}

ShardAgent::ShardAgent(const PodOptions& pod, LoadTest& test) : pod_(pod), test_(test) {
    test.gate().opens_at = Instant::max();
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void ShardAgent::see(const Metrics& metrics, Duration now) {
    Heartbeat figures{.requests = metrics.total.requests,
                      .failed = metrics.total.failed,
                      .dropped = metrics.dropped};
    const auto last = metrics.seconds.find(static_cast<std::uint64_t>(Seconds(now).count()) - 1);
    if (last != metrics.seconds.end()) {
        const SecondStats& second = last->second;
        figures.rate = second.requests;
        figures.users = second.users;
        if (!second.latency.empty())
            figures.p99 =
                std::chrono::ceil<std::chrono::microseconds>(second.latency.percentile(99));
    }
    const std::lock_guard lock(mutex_);
    figures_ = figures;
}

void ShardAgent::run(const std::stop_token& stop) {
    Runtime& runtime = test_.runtime();
    const StartGate& gate = test_.gate();
    // The coordinator waits that long for the shards to be ready, and as long for its probe.
    const Instant given_up_at = runtime.now() + 3 * pod_.shard_timeout;
    Instant next_beat = runtime.now();
    Heartbeat::Stage told = Heartbeat::Stage::setting_up;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    do {
        if (const std::optional<Order> order = present_order(pod_)) obey(*order);
        const Instant now = runtime.now();
        if (now > given_up_at && gate.opens_at.load() == Instant::max()) {
            report_error("no order to start has come, so the coordinator must be gone");
            return stop_test();
        }
        const Heartbeat::Stage stage = !gate.is_reached              ? Heartbeat::Stage::setting_up
                                       : now >= gate.opens_at.load() ? Heartbeat::Stage::running
                                       : has_seen_probe_             ? Heartbeat::Stage::probed
                                                                     : Heartbeat::Stage::ready;
        if (std::exchange(told, stage) != stage || now >= next_beat) {
            beat(stage);
            next_beat = now + time_between_heartbeats;
        }
    } while (!sleeper.wait_for(lock, stop, time_between_order_checks,
                               [&stop] { return stop.stop_requested(); }));
}

void ShardAgent::obey(const Order& order) {
    Runtime& runtime = test_.runtime();
    has_seen_probe_ |= order.kind == Order::Kind::probe;
    if (order.kind == Order::Kind::stop && !std::exchange(has_seen_stop_, true)) stop_test();
    const std::size_t index = test_.plan().shard.index;
    if (order.kind != Order::Kind::start || index >= order.start_times.size()) return;
    Instant unknown = Instant::max();
    test_.gate().opens_at.compare_exchange_strong(
        unknown, runtime.now() + (order.start_times[index] - wall_time()));
}

void ShardAgent::beat(Heartbeat::Stage stage) {
    std::unique_lock lock(mutex_);
    Heartbeat heartbeat = figures_;
    lock.unlock();
    heartbeat.stage = stage;
    heartbeat.clock = wall_time();
    write_error(line_for(pod_.run, heartbeat));
}

int send_report(const PodOptions& pod, const Results& results) {
    const Verdict verdict(results);
    const std::string json = json_report(results, verdict);
    write_output(is_attended(pod) ? lines_for_report(pod.run, json) : json);
    return verdict.exit_code();
}

}  // namespace joist::load
