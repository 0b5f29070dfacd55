#include "tools/load/run/progress.hpp"

#include <fmt/format.h>

#include <condition_variable>

#include "tools/load/run/status_line.hpp"

namespace joist::load {
namespace {

constexpr std::chrono::milliseconds interval{500};

}  // namespace

Progress::Progress(LoadTest& test, Metrics& metrics, bool is_quiet, std::vector<Watcher> watchers)
    : test_(test),
      metrics_(metrics),
      is_quiet_(is_quiet),
      watchers_(std::move(watchers)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Progress::run(const std::stop_token& stop) {
    StatusLine status(is_quiet_);
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    while (!sleeper.wait_for(lock, stop, interval, [&stop] { return stop.stop_requested(); })) {
        test_.collect(metrics_);
        const Duration now = test_.time_of(test_.runtime().now());
        for (const Watcher& watcher : watchers_) watcher(metrics_, now);
        status.show([&] { return line(now); });
    }
}

// The rate and the latency are those of the last whole second.
std::string Progress::line(Duration now) const {
    if (now == Duration::zero()) return "setting up";
    if (test_.has_ended() && test_.plan().teardown) return "tearing down";
    const auto seconds = static_cast<std::uint64_t>(Seconds(now).count());
    std::optional<Duration> end;
    for (const Workload& workload : test_.plan().workloads) end = std::max(end, workload.duration);
    std::string text =
        fmt::format("{}{} s  {} requests  {} failed", seconds,
                    end ? fmt::format("/{:g}", Seconds(*end).count()) : "",
                    show_count(metrics_.total.requests), show_count(metrics_.total.failed));
    if (metrics_.dropped != 0) text += fmt::format("  {} dropped", show_count(metrics_.dropped));
    if (!metrics_.crashes.empty()) text += "  CRASHING";
    const auto last = metrics_.seconds.find(seconds - 1);
    if (last == metrics_.seconds.end()) return text;
    const SecondStats& second = last->second;
    text += fmt::format("  {}  {} users", show_rate(static_cast<double>(second.requests)),
                        show_count(second.users));
    return !second.latency.empty() ? text + "  p99 " + show_duration(second.latency.percentile(99))
                                   : text;
}

}  // namespace joist::load
