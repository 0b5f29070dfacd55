// The JSON summary. Its `histograms` are there so that `joist report` can read it back whole.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/load/reports/reports.hpp"

namespace joist::load {
namespace {

using Json = nlohmann::ordered_json;
using Milliseconds = std::chrono::duration<double, std::milli>;

double in_milliseconds(Duration time) { return Milliseconds(time).count(); }

Json percentiles(const auto& times) {
    constexpr auto names = std::to_array<std::pair<const char*, double>>(
        {{"p50", 50}, {"p90", 90}, {"p95", 95}, {"p99", 99}, {"p99.9", 99.9}, {"max", 100}});
    Json all;
    for (const auto& [name, percent] : names)
        all[name] = !times.empty() ? Json(in_milliseconds(times.percentile(percent))) : Json();
    all["mean"] = !times.empty() ? Json(in_milliseconds(times.mean())) : Json();
    return all;
}

template <int bits>
Json stored(const BasicHistogram<bits>& times) {
    return {{"sum_ns", times.sum},
            {"max_ns", times.max.count()},
            {"first_bucket", times.first_bucket},
            {"buckets", times.buckets}};
}

template <int bits>
Json stored(const BasicTimes<bits>& times) {
    Json parts = Json::object();
    for (std::size_t i = 0; i < times.by_ending.size(); ++i) {
        if (!times.by_ending[i].empty()) parts[times.ending_names[i]] = stored(times.by_ending[i]);
    }
    return parts;
}

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json with_count(std::uint64_t count, const Json& figures) {
    Json all{{"count", count}};
    all.update(figures);
    return all;
}

Json stored(const Failures& alike) {
    Json entry{{"count", alike.count}};
    if (const std::optional<FailureExample>& example = alike.example) {
        entry["example"] = {{"request", example->request},
                            {"status", example->status},
                            {"ended_s", Seconds(example->ended).count()},
                            {"latency_ms", in_milliseconds(example->latency)},
                            {"user", example->user},
                            {"iteration", example->iteration}};
    }
    return entry;
}

Json stored(const StepStats& stats, const Results& results) {
    Json failures = Json::object();
    for (const auto& [cause, alike] : stats.failures) failures[cause] = stored(alike);
    Json protocols = Json::object();
    for (std::size_t i = 1; i < protocol_names.size(); ++i) {
        if (stats.protocols[i] != 0) protocols[protocol_names[i]] = stats.protocols[i];
    }
    Json phases = Json::object();
    for (std::size_t i = 0; i < phase_names.size(); ++i) {
        const Times& times = stats.phases[i];
        phases[phase_names[i]] = with_count(times.count(), percentiles(times));
    }
    Json status = Json::object();
    for (const auto& [code, count] : stats.status) status[std::to_string(code)] = count;
    Json errors = Json::object();
    for (const auto& [cause, count] : stats.errors) errors[cause] = count;
    return {{"requests", stats.requests},
            {"succeeded", stats.succeeded()},
            {"failed", stats.failed},
            {"redirects", stats.redirects},
            {"rate", or_null(results.metrics.rate_of(stats))},
            {"status", status},
            {"errors", errors},
            {"failures", failures},
            {"protocols", protocols},
            {"latency_ms", percentiles(stats.latency)},
            {"success_latency_ms",
             percentiles(results.has_successes_apart ? stats.latency.successes() : Histogram())},
            {"service_ms", percentiles(stats.service)},
            {"phases_ms", phases}};
}

// Only the intervals in which something ended are listed.
void add_step_series(const StepSeries& series, Json& step, Json& histograms) {
    Json entries = Json::array();
    Json latencies = Json::array();
    for (const auto& [number, interval] : series.intervals) {
        Json latency = Json::object();
        for (const int percent : Trial::percents) {
            latency[fmt::format("p{}", percent)] =
                interval.latency.empty()
                    ? Json()
                    : Json(in_milliseconds(interval.latency.percentile(percent)));
        }
        entries.push_back({{"second", number * series.seconds_each},
                           {"requests", interval.requests},
                           {"failed", interval.failed},
                           {"latency_ms", latency}});
        latencies.push_back(stored(interval.latency));
    }
    step["interval_s"] = series.seconds_each;
    step["series"] = std::move(entries);
    histograms["series"] = std::move(latencies);
}

void add_custom_metrics(const Metrics& metrics, Json& report, Json& histograms) {
    for (const char* key : {"counters", "timers"}) report[key] = Json::object();
    for (const auto& [name, count] : metrics.custom_counters)
        report["counters"][name] = {{"count", count}, {"rate", or_null(metrics.rate_of(count))}};
    for (const auto& [name, times] : metrics.custom_timers) {
        report["timers"][name] = with_count(times.count, percentiles(times));
        histograms["timers"][name] = stored(times);
    }
}

void add_trials(const Trials& trials, Json& report) {
    const Trial* best = trials.highest_held();
    report["max_rate"] = best != nullptr ? Json(best->rate) : Json();
    report["trials"] = Json::array();
    for (const Trial& trial : trials) {
        Json latency;
        for (std::size_t i = 0; trial.latency && i < Trial::percents.size(); ++i)
            latency[fmt::format("p{}", Trial::percents[i])] = in_milliseconds((*trial.latency)[i]);
        report["trials"].push_back({{"rate", trial.rate},
                                    {"duration_s", Seconds(trial.length).count()},
                                    {"probe", trial.is_probe},
                                    {"outcome", Trial::outcome_names[std::size_t(trial.outcome)]},
                                    {"reason", trial.reason},
                                    {"requests", trial.requests},
                                    {"failed", trial.failed},
                                    {"latency_ms", latency}});
    }
}

Json histograms_of(const StepStats& stats) {
    Json all{{"latency", stored(stats.latency)},
             {"service", stored(stats.service)},
             {"aside", stats.outside_totals},
             {"failed_aside", stats.failed_outside_totals}};
    if (stats.failed_alone != 0) all["failed_alone"] = stats.failed_alone;
    for (std::size_t i = 0; i < phase_names.size(); ++i) {
        if (stats.phases[i].count() != 0) all[phase_names[i]] = stored(stats.phases[i]);
    }
    return all;
}

void add_series(const Metrics& metrics, Json& report, Json& histograms) {
    const SecondStats quiet;
    const std::uint64_t end = metrics.seconds.empty() ? 0 : metrics.seconds.rbegin()->first + 1;
    Json& series = report["series"] = Json::array();
    Json& latencies = histograms["series"] = Json::array();
    for (std::uint64_t number = 0; number < end; ++number) {
        const auto found = metrics.seconds.find(number);
        const SecondStats& second = found != metrics.seconds.end() ? found->second : quiet;
        series.push_back({{"second", number},
                          {"requests", second.requests},
                          {"failed", second.failed},
                          {"dropped", second.dropped},
                          {"users", second.users},
                          {"latency_ms", percentiles(second.latency)}});
        latencies.push_back(stored(second.latency));
    }
}

// A line for each key, and for each part of one that holds objects.
std::string laid_out(const Json& report) {
    const auto flat = [](const Json& value) {
        return value.dump(-1, ' ', false, Json::error_handler_t::replace);
    };
    std::string text;
    for (const auto& [key, value] : report.items()) {
        text += fmt::format("{}\n  {}: ", text.empty() ? '{' : ',', flat(key));
        if (!value.is_structured() || value.empty() || !value.front().is_object()) {
            text += flat(value);
            continue;
        }
        char before = value.is_array() ? '[' : '{';
        for (const auto& [name, part] : value.items()) {
            text += fmt::format("{}\n    {}{}", std::exchange(before, ','),
                                value.is_array() ? "" : flat(name) + ": ", flat(part));
        }
        text += value.is_array() ? "\n  ]" : "\n  }";
    }
    return text + "\n}\n";
}

}  // namespace

std::string json_report(const Results& results, const Verdict& verdict) {
    const Metrics& metrics = results.metrics;
    Json report{{"verdict", verdict.name()},
                {"reasons", verdict.reasons},
                {"notes", results.notes},
                {"faults", results.faults},
                {"target", results.target},
                {"load", results.load},
                {"seed", results.seed},
                {"started_at_ms", results.started_at.count()},
                {"duration_s", Seconds(metrics.duration).count()},
                {"sending_s", Seconds(metrics.sending).count()}};
    if (results.trials) add_trials(*results.trials, report);
    for (const auto& [name, count] : Counters::names) report[name] = metrics.*count;
    report.update(stored(metrics.total, results));
    report["scenarios"] = Json::object();
    for (const auto& [name, count] : metrics.finished) report["scenarios"][name] = count;
    Json histograms{{"has_successes_apart", results.has_successes_apart},
                    {"total", histograms_of(metrics.total)},
                    {"steps", Json::object()},
                    {"lateness", stored(metrics.lateness)},
                    {"lag", stored(metrics.lag)}};
    if (metrics.stuck != 0) histograms["stuck"] = metrics.stuck;
    report["steps"] = report["checks"] = Json::object();
    for (const auto& [name, stats] : metrics.steps) {
        report["steps"][name] = stored(stats, results);
        histograms["steps"][name] = histograms_of(stats);
        add_step_series(stats.series, report["steps"][name], histograms["steps"][name]);
    }
    add_custom_metrics(metrics, report, histograms);
    for (const auto& [name, check] : metrics.checks)
        report["checks"][name] = {{"passed", check.passed}, {"failed", check.failed}};
    report["thresholds"] = report["crashes"] = Json::array();
    for (const Verdict::ThresholdResult& judgement : verdict.judged_thresholds) {
        Json entry{{"rule", judgement.threshold->rule},
                   {"passed", judgement.has_passed},
                   {"value", or_null(judgement.value)}};
        if (judgement.is_default) entry["default"] = true;
        if (judgement.is_unbounded) entry["timed_out"] = true;
        report["thresholds"].push_back(std::move(entry));
    }
    for (const auto& [place, crash] : metrics.crashes) {
        report["crashes"].push_back({{"place", place},
                                     {"count", crash.count},
                                     {"reason", crash.reason},
                                     {"stack", crash.stack}});
    }
    report["lateness_ms"] = percentiles(metrics.lateness);
    report["lag_ms"] = percentiles(metrics.lag);
    report["max_lag_ms"] = in_milliseconds(results.most_lag);
    report["shard_count"] = results.shard_count;
    report["shards"] = results.shards;
    report["overlap"] = {{"first_start_ms", results.overlap.first_start.count()},
                         {"last_start_ms", results.overlap.last_start.count()},
                         {"first_end_ms", results.overlap.first_end.count()}};
    report["debug"] = results.is_debugging;
    report["stopped_by"] = results.stopped_by;
    add_series(metrics, report, histograms);
    report["format"] = json_format;
    report["histograms"] = std::move(histograms);
    return laid_out(report);
}

}  // namespace joist::load
