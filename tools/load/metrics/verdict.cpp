#include "tools/load/metrics/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "tools/runtime/exit_code.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

using Metric = Threshold::Metric;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr double judged_percentile = 99;
// Less lag than this is the noise of any machine, and excuses no missed threshold.
constexpr Milliseconds least_significant_lag{10};

std::optional<double> ratio(std::uint64_t part, std::uint64_t whole) {
    if (whole == 0) return std::nullopt;
    return static_cast<double>(part) / static_cast<double>(whole);
}

std::optional<double> time_in(const auto& times, const Threshold& threshold) {
    if (times.empty()) return std::nullopt;
    return Milliseconds(threshold.metric == Metric::mean ? times.mean()
                                                         : times.percentile(threshold.percent))
        .count();
}

std::optional<double> check_rate(const Metrics& metrics, auto is_counted) {
    CheckCounts all;
    for (const auto& [name, check] : metrics.checks) {
        if (is_counted(name)) all = {all.passed + check.passed, all.failed + check.failed};
    }
    return ratio(all.passed, all.passed + all.failed);
}

// Nobody knows how long a request that timed out would have taken, so it is above any limit.
void measure_time(const Times& times, Verdict::ThresholdResult& judgement) {
    const Threshold& threshold = *judgement.threshold;
    judgement.is_unbounded = !times[Ending::timed_out].empty();
    if (times.successes().empty() && !judgement.is_unbounded) return;
    judgement.value = time_in(times, threshold);
    if (times.successes().empty() || threshold.metric == Metric::mean) return;
    if (const auto time = times.percentile_with_endless_timeouts(threshold.percent)) {
        judgement.value = Milliseconds(*time).count();
        judgement.is_unbounded = false;
    }
}

// A shard assumes that each of the others has done as much as it has.
std::optional<double> count_or_rate(const Results& results, std::uint64_t count, Metric metric) {
    const auto shards = static_cast<double>(results.is_one_shard ? results.shard_count : 1);
    if (metric != Metric::rate) return static_cast<double>(count) * shards;
    const std::optional<double> rate = results.metrics.rate_of(count);
    return rate ? std::optional(*rate * shards) : std::nullopt;
}

std::optional<double> measure_count(const Results& results, const StepStats& stats, Metric metric) {
    if (metric == Metric::error_rate) return ratio(stats.failed, stats.judged());
    if (metric == Metric::failed) return static_cast<double>(stats.failed);
    return count_or_rate(results, metric == Metric::rate ? stats.succeeded() : stats.requests,
                         metric);
}

// For a subject that is no step. A counter to which nothing was added stands at zero, unless it may
// be among those for whose names there was no room.
std::optional<double> measure_custom(const Results& results, const Threshold& threshold) {
    const auto& counters = results.metrics.custom_counters;
    const auto& timers = results.metrics.custom_timers;
    const auto timer = timers.find(threshold.subject);
    if (threshold.is_of_time())
        return timer != timers.end() ? time_in(timer->second, threshold) : std::nullopt;
    if (threshold.metric != Metric::count && threshold.metric != Metric::rate) return std::nullopt;
    if (const auto counter = counters.find(threshold.subject); counter != counters.end())
        return count_or_rate(results, counter->second, threshold.metric);
    if (timer != timers.end()) return count_or_rate(results, timer->second.count, threshold.metric);
    const bool is_zero = threshold.metric == Metric::count && !counters.contains(counters.others) &&
                         !timers.contains(timers.others);
    return is_zero ? std::optional(0.0) : std::nullopt;
}

Verdict::ThresholdResult judge_threshold(const Results& results, const Threshold& threshold) {
    const Metrics& metrics = results.metrics;
    const std::string& subject = threshold.subject;
    Verdict::ThresholdResult judgement{&threshold};
    const auto step = metrics.steps.find(subject);
    const StepStats* stats = subject.empty()               ? &metrics.total
                             : step != metrics.steps.end() ? &step->second
                                                           : nullptr;
    if (threshold.metric == Metric::check_rate) {
        judgement.value =
            check_rate(metrics, [&](auto& name) { return subject.empty() || name == subject; });
    } else if (stats == nullptr) {
        judgement.value = measure_custom(results, threshold);
    } else if (threshold.is_of_time()) {
        measure_time(stats->latency, judgement);
    } else if (stats->requests != 0) {
        judgement.value = measure_count(results, *stats, threshold.metric);
    }
    judgement.has_passed =
        judgement.value &&
        threshold.holds_for(judgement.is_unbounded ? std::numeric_limits<double>::infinity()
                                                   : *judgement.value);
    return judgement;
}

// Each default covers the steps, or the checks, that no threshold of the test's own does.
void judge_default_thresholds(const Results& results,
                              std::vector<Verdict::ThresholdResult>& judged_thresholds) {
    static const Threshold on_errors = Threshold::parse("error_rate < 0.01");
    static const Threshold on_checks = Threshold::parse("check_rate > 0.99");
    const auto has_own = [&results](const std::string& name,
                                    std::initializer_list<Metric> metrics) {
        return std::ranges::any_of(results.thresholds, [&](const Threshold& own) {
            return (own.subject.empty() || own.subject == name) &&
                   std::ranges::count(metrics, own.metric) != 0;
        });
    };
    const auto add = [&judged_thresholds](const Threshold& threshold, std::optional<double> value) {
        if (value)
            judged_thresholds.push_back({&threshold, value, threshold.holds_for(*value), true});
    };
    const Metrics& metrics = results.metrics;
    std::uint64_t judged = metrics.total.judged();
    std::uint64_t failed = metrics.total.failed;
    for (const auto& [name, step] : metrics.steps) {
        if (!has_own(name, {Metric::error_rate, Metric::failed})) continue;
        judged -= std::min(judged, step.judged() - step.outside_totals);
        failed -= std::min(failed, step.failed - step.failed_outside_totals);
    }
    // A group that failed by itself counts as one more request, which failed.
    for (const auto& [name, step] : metrics.steps) {
        if (has_own(name, {Metric::error_rate, Metric::failed})) continue;
        judged += step.failed_alone;
        failed += step.failed_alone;
    }
    add(on_errors, ratio(failed, judged));
    add(on_checks,
        check_rate(metrics, [&](auto& name) { return !has_own(name, {Metric::check_rate}); }));
}

void find_own_errors(const Metrics& metrics, std::vector<std::string>& reasons) {
    constexpr auto advice = std::to_array<std::pair<std::string_view, const char*>>(
        {{out_of_descriptors, "file descriptors; raise `ulimit -n`, or use fewer users"},
         {out_of_local_ports, "local ports; keep connections open, or shard the load"},
         {out_of_memory, "memory for sockets; use fewer users"}});
    for (const auto& [cause, text] : advice) {
        const auto found = metrics.total.errors.find(cause);
        if (found == metrics.total.errors.end()) continue;
        reasons.push_back(fmt::format("{} requests failed because the generator ran out of {}",
                                      show_count(found->second), text));
    }
}

void find_lag(const Results& results, std::span<const Verdict::ThresholdResult> judged_thresholds,
              std::vector<std::string>& reasons) {
    const std::array own_delays{&results.metrics.lateness, &results.metrics.lag};
    for (const Histogram* delays : own_delays) {
        if (delays->count == 0 || delays->percentile(judged_percentile) <= results.most_lag)
            continue;
        return reasons.push_back(fmt::format(
            "the generator fell behind by {} at p99, and --max-lag allows {}; ask for less load, "
            "or shard it",
            show_duration(delays->percentile(judged_percentile)), show_duration(results.most_lag)));
    }
    for (const auto& [threshold, value, has_passed, is_default, is_unbounded] : judged_thresholds) {
        if (has_passed || !value || is_unbounded || !threshold->is_of_time()) continue;
        Milliseconds lag{};
        for (const Histogram* delays : own_delays)
            lag = std::max(lag, Milliseconds(time_in(*delays, *threshold).value_or(0)));
        if (lag < least_significant_lag || !threshold->holds_for(*value - lag.count())) continue;
        reasons.push_back(fmt::format("`{}` was missed by less than the generator's own lag of {}",
                                      threshold->rule,
                                      show_duration(std::chrono::round<Duration>(lag))));
    }
}

void find_unfinished(const Metrics& metrics, std::vector<std::string>& reasons) {
    const char* advice = metrics.cut_short != 0 ? "allow it more time with --duration or --grace"
                                                : "ask for more iterations, or a longer run";
    for (const auto& [name, count] : metrics.finished) {
        if (count == 0)
            reasons.push_back(fmt::format("{} finished no iteration; {}", name, advice));
    }
    // A report in format 1 does not count by scenario.
    if (metrics.finished.empty() && metrics.iterations == 0 && metrics.cut_short != 0)
        reasons.push_back(fmt::format("no iteration finished; {}", advice));
}

void find_ambiguous(const Results& results, std::vector<std::string>& reasons) {
    const Metrics& metrics = results.metrics;
    for (const Threshold& threshold : results.thresholds) {
        const bool is_count = threshold.metric == Metric::count || threshold.metric == Metric::rate;
        if (!is_count && !threshold.is_of_time()) continue;
        const std::string& name = threshold.subject;
        const std::size_t meanings = metrics.steps.count(name) + metrics.custom_timers.count(name) +
                                     (is_count ? metrics.custom_counters.count(name) : 0);
        if (meanings < 2) continue;
        reasons.push_back(fmt::format(
            "`{}` cannot be judged, since steps, counters or timers share that name; rename one",
            threshold.rule));
    }
}

// The server never had the load of shards that did not run together.
void find_shards_apart(const Results& results,
                       std::span<const Verdict::ThresholdResult> judged_thresholds,
                       std::vector<std::string>& reasons) {
    const ShardOverlap& overlap = results.overlap;
    if (results.shards.size() <= 1) return;
    const bool judges_rate =
        std::ranges::count(results.thresholds, Metric::rate, &Threshold::metric) != 0;
    if (overlap.last_start >= overlap.first_end &&
        (judges_rate || overlap.spread() > ShardOverlap::tolerated_spread)) {
        reasons.emplace_back("the shards never all ran at the same time; start them together");
        return;
    }
    const Seconds sending = results.metrics.sending;
    for (const Verdict::ThresholdResult& judgement : judged_thresholds) {
        if (judgement.has_passed || !judgement.value ||
            judgement.threshold->metric != Metric::rate || sending <= overlap.spread() ||
            !judgement.threshold->holds_for(*judgement.value *
                                            (sending / (sending - overlap.spread()))))
            continue;
        reasons.push_back(fmt::format("`{}` was missed only because the shards started {} apart",
                                      judgement.threshold->rule, show_duration(overlap.spread())));
    }
}

// Why the metrics say nothing sure about the server.
std::vector<std::string> reasons_for_invalidity(
    const Results& results, std::span<const Verdict::ThresholdResult> judged_thresholds) {
    const Metrics& metrics = results.metrics;
    std::vector<std::string> reasons = results.faults;
    std::uint64_t crashes = 0;
    for (const auto& [place, crash] : metrics.crashes) crashes += crash.count;
    if (crashes != 0) {
        reasons.push_back(crashes == 1
                              ? "the script crashed"
                              : fmt::format("the script crashed {} times", show_count(crashes)));
    }
    if (crashes == 0 && !results.is_interrupted && results.stopped_by.empty())
        find_unfinished(metrics, reasons);
    if (!results.stopped_by.empty() &&
        std::ranges::all_of(judged_thresholds, &Verdict::ThresholdResult::has_passed)) {
        reasons.push_back(
            fmt::format("a miss of `{}` cut the load short, though it holds for all that was sent",
                        results.stopped_by.front()));
    }
    if (metrics.stuck != 0 && !results.is_interrupted) {
        reasons.push_back(fmt::format(
            "{} {} stuck at the end, with no request, step or thinking for longer than the "
            "timeout; put what may block in a load:step of its own, and pause with load:think",
            show_count(metrics.stuck), metrics.stuck == 1 ? "iteration was" : "iterations were"));
    }
    find_own_errors(metrics, reasons);
    find_ambiguous(results, reasons);
    if (metrics.dropped != 0) {
        reasons.push_back(
            fmt::format("the generator dropped {} arrivals, which found no free user within the "
                        "timeout; allow more with --users",
                        show_count(metrics.dropped)));
    }
    find_lag(results, judged_thresholds, reasons);
    if (!results.is_one_shard && results.shards.size() < results.shard_count) {
        reasons.push_back(fmt::format("only {} of the {} shards are here", results.shards.size(),
                                      results.shard_count));
    }
    find_shards_apart(results, judged_thresholds, reasons);
    return reasons;
}

}  // namespace

void ShardOverlap::merge(const ShardOverlap& other) {
    first_start = std::min(first_start, other.first_start);
    last_start = std::max(last_start, other.last_start);
    first_end = std::min(first_end, other.first_end);
}

Verdict::Verdict(const Results& results) {
    for (const Threshold& threshold : results.thresholds)
        judged_thresholds.push_back(judge_threshold(results, threshold));
    if (!results.is_debugging) judge_default_thresholds(results, judged_thresholds);
    reasons = reasons_for_invalidity(results, judged_thresholds);
    if (!reasons.empty()) kind = Kind::invalid;
    if (results.is_interrupted) kind = Kind::interrupted;
    if (kind != Kind::passed) return;
    if (results.metrics.total.succeeded() == 0) reasons.emplace_back("no request succeeded");
    for (const ThresholdResult& judgement : judged_thresholds) {
        if (judgement.has_passed) continue;
        reasons.push_back(fmt::format(
            "{}`{}` was missed{}", judgement.is_default ? "the default threshold " : "",
            judgement.threshold->rule, judgement.is_unbounded ? ", since requests timed out" : ""));
    }
    if (results.trials && results.trials->highest_held() == nullptr)
        reasons.emplace_back("none of the rates that were tried held");
    if (!reasons.empty()) kind = Kind::failed;
}

std::string_view Verdict::name() const {
    constexpr std::array names{"passed", "failed", "invalid", "interrupted"};
    return names[static_cast<std::size_t>(kind)];
}

int Verdict::exit_code() const {
    constexpr std::array codes{exit_code::success, failed_test, invalid_test,
                               exit_code::interrupted};
    return codes[static_cast<std::size_t>(kind)];
}

std::string Verdict::ThresholdResult::line() const {
    return fmt::format("{} ({}){}", printable(threshold->rule), shown_value(),
                       is_default ? ", by default" : "");
}

std::string Verdict::ThresholdResult::shown_value() const {
    if (!value) return threshold->is_of_time() ? "no successes" : "no samples";
    if (is_unbounded) return "timed out";
    switch (threshold->metric) {
    case Metric::percentile:
    case Metric::mean: return show_duration(std::chrono::round<Duration>(Milliseconds(*value)));
    case Metric::error_rate:
    case Metric::check_rate: return show_share(*value);
    case Metric::rate: return show_rate(*value);
    case Metric::count:
    case Metric::requests:
    case Metric::failed: break;
    }
    return show_count(static_cast<std::uint64_t>(*value));
}

}  // namespace joist::load
