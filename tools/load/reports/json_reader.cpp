// Reads a JSON summary back, in this format or an earlier one.
#include <nlohmann/json.hpp>

#include "tools/load/http/secrets.hpp"
#include "tools/load/reports/reports.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

using Json = nlohmann::ordered_json;

constexpr int deepest_nesting = 16;

std::uint64_t count_in(const Json& value) {
    if (!value.is_number_unsigned() || value.get<std::uint64_t>() > std::uint64_t{1} << 62)
        throw std::runtime_error("a count is not a whole number");
    return value.get<std::uint64_t>();
}

// For a count that is left out when it is zero.
std::uint64_t count_if_any(const Json& from, const char* key) {
    return from.contains(key) ? count_in(from.at(key)) : 0;
}

Duration time_in(const Json& value, double nanoseconds_each) {
    const double nanoseconds = value.get<double>() * nanoseconds_each;
    if (nanoseconds < 0 || nanoseconds > 1e18) throw std::runtime_error("a time is out of range");
    return Duration(std::llround(nanoseconds));
}

// The limit keeps the difference of two within a Duration.
std::chrono::milliseconds unix_time_in(const Json& value) {
    constexpr std::uint64_t latest = std::uint64_t{1} << 42;
    if (count_in(value) > latest) throw std::runtime_error("a time is out of range");
    return std::chrono::milliseconds(count_in(value));
}

template <int bits>
void restore(const Json& from, BasicHistogram<bits>& times) {
    times.sum = from.at("sum_ns").get<double>();
    times.max = time_in(from.at("max_ns"), 1);
    times.first_bucket = count_in(from.at("first_bucket"));
    for (const Json& count : from.at("buckets"))
        times.count += times.buckets.emplace_back(count_in(count));
    if (times.first_bucket + times.buckets.size() > times.most_buckets || times.sum < 0 ||
        times.sum > 1e18 * static_cast<double>(times.count))
        throw std::runtime_error("a histogram is out of range");
}

// Format 1 has one histogram, `whole`, for successes, failing statuses and timeouts. The counts
// beside it tell how many timed out, and whether any succeeded.
template <int bits>
void restore_mixed(const Json& whole, std::uint64_t timeouts, bool has_success,
                   BasicTimes<bits>& times) {
    auto& rest = times[has_success ? Ending::succeeded : Ending::failed];
    restore(whole, rest);
    times[Ending::timed_out] = rest.take_slowest(timeouts);
}

template <int bits>
void restore(const Json& from, BasicTimes<bits>& times) {
    if (!from.is_object()) throw std::runtime_error("a histogram is damaged");
    for (std::size_t i = 0; i < times.by_ending.size(); ++i) {
        if (from.contains(times.ending_names[i]))
            restore(from.at(times.ending_names[i]), times.by_ending[i]);
    }
}

void restore(const Json& from, const Json& histograms, bool is_format_1, StepStats& stats) {
    stats.requests = count_in(from.at("requests"));
    stats.failed = count_in(from.at("failed"));
    stats.redirects = count_in(from.at("redirects"));
    for (const auto& [code, count] : from.at("status").items())
        stats.status[static_cast<int>(parse_count(code, 0, 999))] = count_in(count);
    for (const auto& [cause, count] : from.at("errors").items())
        stats.errors[cause] += count_in(count);
    restore(histograms.at("latency"), stats.latency);
    restore(histograms.at("service"), stats.service);
    if (!is_format_1) {
        stats.outside_totals = count_in(histograms.at("aside"));
        stats.failed_outside_totals = count_in(histograms.at("failed_aside"));
        stats.failed_alone = count_if_any(histograms, "failed_alone");
    }
    if (stats.failed + stats.redirects > stats.requests || stats.outside_totals > stats.judged() ||
        stats.failed_outside_totals > stats.failed ||
        stats.failed_alone > stats.failed_outside_totals)
        throw std::runtime_error("its counts do not add up");
    if (!is_format_1) return;
    const auto found = stats.errors.find(timeout_cause);
    const std::uint64_t timeouts = found != stats.errors.end() ? found->second : 0;
    const bool has_success = stats.succeeded() != 0;
    restore_mixed(histograms.at("latency").at("whole"), timeouts, has_success, stats.latency);
    restore_mixed(histograms.at("service").at("whole"), timeouts, has_success, stats.service);
}

Metrics metrics_in(const Json& report, bool is_format_1) {
    Metrics metrics;
    const Json& histograms = report.at("histograms");
    metrics.duration = time_in(report.at("duration_s"), 1e9);
    metrics.sending = is_format_1 ? metrics.duration : time_in(report.at("sending_s"), 1e9);
    if (!is_format_1) {
        for (const auto& [name, count] : report.at("scenarios").items())
            metrics.finished[name] += count_in(count);
    }
    for (const auto& [name, count] : Counters::names) metrics.*count = count_in(report.at(name));
    metrics.stuck = count_if_any(histograms, "stuck");
    restore(report, histograms.at("total"), is_format_1, metrics.total);
    for (const auto& [name, step] : report.at("steps").items()) {
        StepStats stats;
        restore(step, histograms.at("steps").at(name), is_format_1, stats);
        metrics.steps[name].merge(stats);
    }
    for (const auto& [name, check] : report.at("checks").items())
        metrics.checks[name] = {count_in(check.at("passed")), count_in(check.at("failed"))};
    for (const Json& crash : report.at("crashes")) {
        Crash& own = metrics.crashes[crash.at("place").get<std::string>()];
        own = {count_in(crash.at("count")), crash.at("reason"), crash.at("stack")};
        if (!is_format_1) continue;
        own.reason = printed_without_secrets(own.reason);
        for (std::string& entry : own.stack) entry = printed_without_secrets(entry);
    }
    for (const Json& entry : report.at("series")) {
        const std::size_t number = metrics.seconds.size();
        SecondStats& second = metrics.seconds[number];
        second = {count_in(entry.at("requests")),
                  count_in(entry.at("failed")),
                  count_in(entry.at("dropped")),
                  count_in(entry.at("users")),
                  {}};
        const Json& latency = histograms.at("series").at(number);
        is_format_1 ? restore_mixed(latency, 0, true, second.latency)
                    : restore(latency, second.latency);
    }
    restore(histograms.at("lateness"), metrics.lateness);
    restore(histograms.at("lag"), metrics.lag);
    return metrics;
}

ShardOverlap overlap_in(const Json& from) {
    const auto time = [&from](const char* key) { return unix_time_in(from.at(key)); };
    return {time("first_start_ms"), time("last_start_ms"), time("first_end_ms")};
}

}  // namespace

Results read_json_report(std::string_view text) try {
    const Json report = Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
        if (depth > deepest_nesting) throw std::runtime_error("it is nested too deeply");
        return true;
    });
    const std::uint64_t format = count_in(report.at("format"));
    if (format == 0 || format > json_format) throw std::runtime_error("a newer Joist wrote it");
    Results results;
    results.target = url_without_secrets(report.at("target").get<std::string>());
    results.load = report.at("load");
    results.seed = count_in(report.at("seed"));
    results.started_at = unix_time_in(report.at("started_at_ms"));
    results.shard_count = count_in(report.at("shard_count"));
    results.shards.clear();
    for (const Json& index : report.at("shards")) {
        if (results.shards.emplace_back(count_in(index)) >= results.shard_count)
            throw std::runtime_error("a shard is out of range");
    }
    if (results.shards.empty()) throw std::runtime_error("it names no shard");
    for (const Json& threshold : report.at("thresholds")) {
        if (threshold.contains("default")) continue;
        results.thresholds.push_back(Threshold::parse(threshold.at("rule").get<std::string>()));
    }
    results.most_lag = time_in(report.at("max_lag_ms"), 1e6);
    results.is_interrupted = report.at("verdict") == "interrupted";
    results.metrics = metrics_in(report, format == 1);
    if (format == 1) {
        const StepStats& total = results.metrics.total;
        results.has_successes_apart = total.latency.successes().count == total.succeeded();
        results.overlap = {results.started_at, results.started_at,
                           results.started_at + std::chrono::ceil<std::chrono::milliseconds>(
                                                    results.metrics.duration)};
        return results;
    }
    results.has_successes_apart = report.at("histograms").at("has_successes_apart");
    results.overlap = overlap_in(report.at("overlap"));
    results.is_debugging = report.at("debug");
    results.stopped_by = report.value("stopped_by", std::vector<std::string>());
    return results;
} catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw std::runtime_error(printable(message.substr(message.find("] ") + 2, 200)));
}

}  // namespace joist::load
