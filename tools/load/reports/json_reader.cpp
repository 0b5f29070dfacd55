// Reads a JSON summary back, in this format or an earlier one.
#include <algorithm>
#include <bit>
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
std::uint64_t count_if_any(const Json& from, std::string_view key) {
    return from.contains(key) ? count_in(from.at(key)) : 0;
}

// For an object or a list that older reports lack.
const Json& part_if_any(const Json& from, const char* key) {
    static const Json nothing;
    if (!from.contains(key)) return nothing;
    if (!from.at(key).is_structured()) throw std::runtime_error("a part of it is damaged");
    return from.at(key);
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

// A report that has no failures by cause still counts its errors.
void restore_failures(const Json& from, StepStats& stats) {
    if (!from.contains("failures")) {
        std::uint64_t rest = stats.failed - stats.failed_outside_totals;
        for (const auto& [cause, count] : stats.errors) {
            stats.failures[cause].count += count;
            rest -= std::min(rest, count);
        }
        if (rest != 0) stats.failures["an unexpected status"].count += rest;
    }
    for (const auto& [cause, entry] : part_if_any(from, "failures").items()) {
        Failures alike{count_in(entry.at("count")), std::nullopt};
        if (const Json& example = part_if_any(entry, "example"); !example.is_null()) {
            alike.example = {time_in(example.at("ended_s"), 1e9),
                             time_in(example.at("latency_ms"), 1e6),
                             static_cast<int>(count_in(example.at("status")) % 1000),
                             count_in(example.at("user")),
                             count_in(example.at("iteration")),
                             example.at("request").get<std::string>()};
        }
        stats.failures[cause].merge(alike);
    }
}

SecondStats counts_in(const Json& entry) {
    SecondStats second{count_in(entry.at("requests")),
                       count_in(entry.at("failed")),
                       count_if_any(entry, "dropped"),
                       count_if_any(entry, "users"),
                       {}};
    if (second.failed > second.requests) throw std::runtime_error("its counts do not add up");
    return second;
}

void restore_series(const Json& step, const Json& histograms, StepSeries& series) {
    constexpr std::uint64_t latest_second = std::uint64_t{1} << 30;
    if (!step.contains("series")) return;
    series.seconds_each = count_in(step.at("interval_s"));
    if (!std::has_single_bit(series.seconds_each) || series.seconds_each > latest_second)
        throw std::runtime_error("an interval is out of range");
    std::size_t index = 0;
    for (const Json& entry : part_if_any(step, "series")) {
        SecondStats interval = counts_in(entry);
        restore(histograms.at("series").at(index++), interval.latency);
        const std::uint64_t second = count_in(entry.at("second"));
        if (second > latest_second) throw std::runtime_error("a time is out of range");
        series.add(second, interval);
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
    restore_failures(from, stats);
    for (std::size_t i = 1; i < protocol_names.size(); ++i)
        stats.protocols[i] = count_if_any(part_if_any(from, "protocols"), protocol_names[i]);
    for (std::size_t i = 0; i < phase_names.size(); ++i) {
        if (histograms.contains(phase_names[i]))
            restore(histograms.at(phase_names[i]), stats.phases[i]);
    }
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
    for (const auto& [name, count] : Counters::names) {
        const bool may_be_absent = count == &Counters::uploads_stopped;
        metrics.*count = may_be_absent ? count_if_any(report, name) : count_in(report.at(name));
    }
    for (const auto& [name, counter] : part_if_any(report, "counters").items())
        metrics.add_to_counter(name, count_in(counter.at("count")));
    for (const auto& [name, timer] : part_if_any(histograms, "timers").items()) {
        Histogram times;
        restore(timer, times);
        metrics.custom_timers[name].merge(times);
    }
    metrics.stuck = count_if_any(histograms, "stuck");
    restore(report, histograms.at("total"), is_format_1, metrics.total);
    for (const auto& [name, step] : report.at("steps").items()) {
        StepStats stats;
        restore(step, histograms.at("steps").at(name), is_format_1, stats);
        restore_series(step, histograms.at("steps").at(name), stats.series);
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
        second = counts_in(entry);
        const Json& latency = histograms.at("series").at(number);
        is_format_1 ? restore_mixed(latency, 0, true, second.latency)
                    : restore(latency, second.latency);
    }
    restore(histograms.at("lateness"), metrics.lateness);
    restore(histograms.at("lag"), metrics.lag);
    return metrics;
}

Trial trial_in(const Json& from) {
    Trial trial;
    trial.rate = from.at("rate").get<double>();
    const auto* outcome =
        std::ranges::find(Trial::outcome_names, from.at("outcome").get<std::string>());
    if (trial.rate <= 0 || trial.rate > highest_rate || outcome == Trial::outcome_names.end())
        throw std::runtime_error("a trial is damaged");
    trial.outcome = Trial::Outcome(outcome - Trial::outcome_names.begin());
    trial.length = time_in(from.at("duration_s"), 1e9);
    trial.is_probe = from.at("probe");
    trial.reason = from.at("reason");
    trial.requests = count_in(from.at("requests"));
    trial.failed = count_in(from.at("failed"));
    const Json& latency = from.at("latency_ms");
    if (latency.is_null()) return trial;
    trial.latency.emplace();
    for (std::size_t i = 0; i < Trial::percents.size(); ++i)
        (*trial.latency)[i] = time_in(latency.at('p' + std::to_string(Trial::percents[i])), 1e6);
    return trial;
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
    for (const Json& fault : part_if_any(report, "faults"))
        results.faults.push_back(fault.get<std::string>());
    if (report.contains("trials")) results.trials.emplace();
    for (const Json& trial : part_if_any(report, "trials"))
        results.trials->push_back(trial_in(trial));
    if (results.shards.empty() && results.faults.empty())
        throw std::runtime_error("it names no shard");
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
    results.notes = report.value("notes", std::vector<std::string>());
    results.stopped_by = report.value("stopped_by", std::vector<std::string>());
    return results;
} catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw std::runtime_error(printable(message.substr(message.find("] ") + 2, 200)));
}

}  // namespace joist::load
