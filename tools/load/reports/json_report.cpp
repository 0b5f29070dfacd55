// The JSON summary. Its `histograms` are there so that `joist report` can read it back whole.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/load/reports/reports.hpp"

namespace joist::load {
namespace {

using Json = nlohmann::ordered_json;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr int format_version = 1;
constexpr int deepest_nesting = 16;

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

Json stored(const Times& times) {
    return {{"whole", stored(times.whole)}, {"broken_off", stored(times.broken_off)}};
}

Json stored(const Tally& tally) {
    Json status = Json::object();
    for (const auto& [code, count] : tally.status) status[std::to_string(code)] = count;
    Json errors = Json::object();
    for (const auto& [cause, count] : tally.errors) errors[cause] = count;
    return {{"requests", tally.requests},
            {"failed", tally.failed},
            {"redirects", tally.redirects},
            {"status", status},
            {"errors", errors},
            {"latency_ms", percentiles(tally.latency)},
            {"service_ms", percentiles(tally.service)}};
}

Json histograms_of(const Tally& tally) {
    return {{"latency", stored(tally.latency)}, {"service", stored(tally.service)}};
}

void add_series(const Figures& figures, Json& report, Json& histograms) {
    const Second quiet;
    const std::uint64_t end = figures.seconds.empty() ? 0 : figures.seconds.rbegin()->first + 1;
    Json& series = report["series"] = Json::array();
    Json& latencies = histograms["series"] = Json::array();
    for (std::uint64_t number = 0; number < end; ++number) {
        const auto found = figures.seconds.find(number);
        const Second& second = found != figures.seconds.end() ? found->second : quiet;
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

std::uint64_t count_in(const Json& value) {
    if (!value.is_number_unsigned() || value.get<std::uint64_t>() > std::uint64_t{1} << 62)
        throw std::runtime_error("a count is not a whole number");
    return value.get<std::uint64_t>();
}

Duration time_in(const Json& value, double nanoseconds_each) {
    const double nanoseconds = value.get<double>() * nanoseconds_each;
    if (nanoseconds < 0 || nanoseconds > 1e18) throw std::runtime_error("a time is out of range");
    return Duration(std::llround(nanoseconds));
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

void restore(const Json& from, Times& times) {
    restore(from.at("whole"), times.whole);
    restore(from.at("broken_off"), times.broken_off);
}

void restore(const Json& from, const Json& histograms, Tally& tally) {
    tally.requests = count_in(from.at("requests"));
    tally.failed = count_in(from.at("failed"));
    tally.redirects = count_in(from.at("redirects"));
    for (const auto& [code, count] : from.at("status").items())
        tally.status[static_cast<int>(parse_count(code, 0, 999))] = count_in(count);
    for (const auto& [cause, count] : from.at("errors").items())
        tally.errors[cause] += count_in(count);
    restore(histograms.at("latency"), tally.latency);
    restore(histograms.at("service"), tally.service);
}

Figures figures_in(const Json& report) {
    Figures figures;
    const Json& histograms = report.at("histograms");
    figures.duration = time_in(report.at("duration_s"), 1e9);
    for (const auto& [name, count] : Counts::names) figures.*count = count_in(report.at(name));
    restore(report, histograms.at("total"), figures.total);
    for (const auto& [name, step] : report.at("steps").items()) {
        Tally tally;
        restore(step, histograms.at("steps").at(name), tally);
        figures.steps[name].merge(tally);
    }
    for (const auto& [name, check] : report.at("checks").items())
        figures.checks[name] = {count_in(check.at("passed")), count_in(check.at("failed"))};
    for (const Json& crash : report.at("crashes")) {
        figures.crashes[crash.at("place").get<std::string>()] = {
            count_in(crash.at("count")), crash.at("reason"), crash.at("stack")};
    }
    for (const Json& entry : report.at("series")) {
        const std::size_t number = figures.seconds.size();
        Second& second = figures.seconds[number];
        second = {count_in(entry.at("requests")),
                  count_in(entry.at("failed")),
                  count_in(entry.at("dropped")),
                  count_in(entry.at("users")),
                  {}};
        restore(histograms.at("series").at(number), second.latency);
    }
    restore(histograms.at("lateness"), figures.lateness);
    restore(histograms.at("lag"), figures.lag);
    return figures;
}

}  // namespace

std::string json_report(const Results& results, const Verdict& verdict) {
    const Figures& figures = results.figures;
    Json report{{"verdict", verdict.name()},
                {"reasons", verdict.reasons},
                {"notes", results.notes},
                {"target", results.target},
                {"load", results.load},
                {"seed", results.seed},
                {"started_at_ms", results.started_at.count()},
                {"duration_s", Seconds(figures.duration).count()}};
    for (const auto& [name, count] : Counts::names) report[name] = figures.*count;
    report.update(stored(figures.total));
    Json histograms{{"total", histograms_of(figures.total)},
                    {"steps", Json::object()},
                    {"lateness", stored(figures.lateness)},
                    {"lag", stored(figures.lag)}};
    report["steps"] = report["checks"] = Json::object();
    for (const auto& [name, tally] : figures.steps) {
        report["steps"][name] = stored(tally);
        histograms["steps"][name] = histograms_of(tally);
    }
    for (const auto& [name, check] : figures.checks)
        report["checks"][name] = {{"passed", check.passed}, {"failed", check.failed}};
    report["thresholds"] = report["crashes"] = Json::array();
    for (const auto& [threshold, value, has_passed] : verdict.rulings) {
        report["thresholds"].push_back({{"rule", threshold->rule},
                                        {"passed", has_passed},
                                        {"value", value ? Json(*value) : Json()}});
    }
    for (const auto& [place, crash] : figures.crashes) {
        report["crashes"].push_back({{"place", place},
                                     {"count", crash.count},
                                     {"reason", crash.reason},
                                     {"stack", crash.stack}});
    }
    report["lateness_ms"] = percentiles(figures.lateness);
    report["lag_ms"] = percentiles(figures.lag);
    report["max_lag_ms"] = in_milliseconds(results.most_lag);
    report["shard_count"] = results.shard_count;
    report["shards"] = results.shards;
    add_series(figures, report, histograms);
    report["format"] = format_version;
    report["histograms"] = std::move(histograms);
    return laid_out(report);
}

Results read_json_report(std::string_view text) try {
    const Json report = Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
        if (depth > deepest_nesting) throw std::runtime_error("it is nested too deeply");
        return true;
    });
    if (count_in(report.at("format")) != format_version)
        throw std::runtime_error("a newer Joist wrote it");
    Results results;
    results.target = report.at("target");
    results.load = report.at("load");
    results.seed = count_in(report.at("seed"));
    results.started_at = std::chrono::milliseconds(count_in(report.at("started_at_ms")));
    results.shard_count = count_in(report.at("shard_count"));
    results.shards.clear();
    for (const Json& index : report.at("shards")) {
        if (results.shards.emplace_back(count_in(index)) >= results.shard_count)
            throw std::runtime_error("a shard is out of range");
    }
    if (results.shards.empty()) throw std::runtime_error("it names no shard");
    for (const Json& threshold : report.at("thresholds"))
        results.thresholds.push_back(Threshold::parse(threshold.at("rule").get<std::string>()));
    results.most_lag = time_in(report.at("max_lag_ms"), 1e6);
    results.is_interrupted = report.at("verdict") == "interrupted";
    results.figures = figures_in(report);
    return results;
} catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw std::runtime_error(printable(message.substr(message.find("] ") + 2, 200)));
}

}  // namespace joist::load
