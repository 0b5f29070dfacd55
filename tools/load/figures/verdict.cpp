#include "tools/load/figures/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/exit_code.hpp"

namespace joist::load {
namespace {

using Metric = Threshold::Metric;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr double judged_percentile = 99;
// Less lag than this is the noise of any machine, and excuses no missed threshold.
constexpr Milliseconds least_telling_lag{10};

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

std::optional<double> check_rate(const Figures& figures, const std::string& subject) {
    Check all;
    for (const auto& [name, check] : figures.checks) {
        if (subject.empty() || name == subject)
            all = {all.passed + check.passed, all.failed + check.failed};
    }
    return ratio(all.passed, all.passed + all.failed);
}

std::optional<double> measure(const Results& results, const Threshold& threshold) {
    const Figures& figures = results.figures;
    if (threshold.metric == Metric::check_rate) return check_rate(figures, threshold.subject);
    const auto step = figures.steps.find(threshold.subject);
    if (!threshold.subject.empty() && step == figures.steps.end()) return std::nullopt;
    const Tally& tally = threshold.subject.empty() ? figures.total : step->second;
    if (tally.requests == 0) return std::nullopt;
    if (threshold.is_of_time()) return time_in(tally.latency, threshold);
    if (threshold.metric == Metric::error_rate)
        return ratio(tally.failed, tally.requests - tally.redirects);
    if (threshold.metric == Metric::failed) return static_cast<double>(tally.failed);
    // A shard takes the others to have done as much.
    const auto requests =
        static_cast<double>(tally.requests * (results.is_one_shard ? results.shard_count : 1));
    if (threshold.metric == Metric::requests) return requests;
    if (figures.duration == Duration::zero()) return std::nullopt;
    return requests / Seconds(figures.duration).count();
}

void find_own_errors(const Figures& figures, std::vector<std::string>& reasons) {
    constexpr auto advice = std::to_array<std::pair<std::string_view, const char*>>(
        {{out_of_descriptors, "file descriptors; raise `ulimit -n`, or use fewer users"},
         {out_of_local_ports, "local ports; keep connections open, or shard the load"},
         {out_of_memory, "memory for sockets; use fewer users"}});
    for (const auto& [cause, text] : advice) {
        const auto found = figures.total.errors.find(cause);
        if (found == figures.total.errors.end()) continue;
        reasons.push_back(fmt::format("{} requests failed because the generator ran out of {}",
                                      show_count(found->second), text));
    }
}

void find_lag(const Results& results, std::span<const Verdict::Ruling> rulings,
              std::vector<std::string>& reasons) {
    const std::array own_delays{&results.figures.lateness, &results.figures.lag};
    for (const Histogram* delays : own_delays) {
        if (delays->count == 0 || delays->percentile(judged_percentile) <= results.most_lag)
            continue;
        return reasons.push_back(fmt::format(
            "the generator fell behind by {} at p99, and --max-lag allows {}; ask for less load, "
            "or shard it",
            show_duration(delays->percentile(judged_percentile)), show_duration(results.most_lag)));
    }
    for (const auto& [threshold, value, has_passed] : rulings) {
        if (has_passed || !value || !threshold->is_of_time()) continue;
        Milliseconds lag{};
        for (const Histogram* delays : own_delays)
            lag = std::max(lag, Milliseconds(time_in(*delays, *threshold).value_or(0)));
        if (lag < least_telling_lag || !threshold->holds_for(*value - lag.count())) continue;
        reasons.push_back(fmt::format("`{}` was missed by less than the generator's own lag of {}",
                                      threshold->rule,
                                      show_duration(std::chrono::round<Duration>(lag))));
    }
}

// Why the figures say nothing sure about the server.
std::vector<std::string> faults_of_test(const Results& results,
                                        std::span<const Verdict::Ruling> rulings) {
    const Figures& figures = results.figures;
    std::vector<std::string> reasons;
    std::uint64_t crashes = 0;
    for (const auto& [place, crash] : figures.crashes) crashes += crash.count;
    if (crashes != 0) {
        reasons.push_back(crashes == 1
                              ? "the script crashed"
                              : fmt::format("the script crashed {} times", show_count(crashes)));
    }
    find_own_errors(figures, reasons);
    if (figures.dropped != 0) {
        reasons.push_back(
            fmt::format("the generator dropped {} arrivals, which found no free user within the "
                        "timeout; allow more with --users",
                        show_count(figures.dropped)));
    }
    find_lag(results, rulings, reasons);
    if (!results.is_one_shard && results.shards.size() < results.shard_count) {
        reasons.push_back(fmt::format("only {} of the {} shards are here", results.shards.size(),
                                      results.shard_count));
    }
    return reasons;
}

}  // namespace

Verdict::Verdict(const Results& results) {
    for (const Threshold& threshold : results.thresholds) {
        const std::optional<double> value = measure(results, threshold);
        rulings.push_back({&threshold, value, value && threshold.holds_for(*value)});
    }
    reasons = faults_of_test(results, rulings);
    if (!reasons.empty()) kind = Kind::invalid;
    if (results.is_interrupted) kind = Kind::interrupted;
    if (kind != Kind::passed) return;
    const Tally& total = results.figures.total;
    if (total.requests == total.failed + total.redirects)
        reasons.emplace_back("no request succeeded");
    for (const Ruling& ruling : rulings) {
        if (!ruling.has_passed)
            reasons.push_back(fmt::format("`{}` was missed", ruling.threshold->rule));
    }
    if (!reasons.empty()) kind = Kind::failed;
}

std::string_view Verdict::name() const {
    constexpr std::array names{"passed", "failed", "invalid", "interrupted"};
    return names[static_cast<std::size_t>(kind)];
}

int Verdict::exit_code() const {
    constexpr std::array codes{exit_code::success, exit_code::failed_test, exit_code::invalid_test,
                               exit_code::interrupted};
    return codes[static_cast<std::size_t>(kind)];
}

std::string Verdict::Ruling::shown_value() const {
    if (!value) return "no samples";
    switch (threshold->metric) {
    case Metric::percentile:
    case Metric::mean: return show_duration(std::chrono::round<Duration>(Milliseconds(*value)));
    case Metric::error_rate:
    case Metric::check_rate: return show_share(*value);
    case Metric::rate: return show_rate(*value);
    case Metric::requests:
    case Metric::failed: break;
    }
    return show_count(static_cast<std::uint64_t>(*value));
}

}  // namespace joist::load
