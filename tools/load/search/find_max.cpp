#include "tools/load/search/find_max.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/load/exporters/signals.hpp"
#include "tools/load/search/rate_search.hpp"
#include "tools/text/printable.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::load {
namespace {

constexpr double usual_first_rate = 10;
// A rate that failed settles the answer if it is this near, though a nearer trial was invalid.
constexpr double near_enough = 1.25;

void set_trial(LoadPlan& plan, const Trial& trial) {
    for (Workload& workload : plan.workloads) {
        workload.profile = LoadProfile(trial.rate, {});
        workload.duration = trial.length;
        // What follows the rate and the time, such as a cap on users, stays.
        const std::size_t rest =
            std::min(workload.description.find(", "), workload.description.size());
        workload.description.replace(
            0, rest,
            fmt::format("{} for {:g} s", show_rate(trial.rate), Seconds(trial.length).count()));
    }
}

void judge_trial(Trial& trial, const Results& results) {
    const StepStats& total = results.metrics.total;
    trial.requests = total.requests;
    trial.failed = total.failed;
    if (!total.latency.empty()) {
        trial.latency.emplace();
        for (std::size_t i = 0; i < Trial::percents.size(); ++i)
            (*trial.latency)[i] = total.latency.percentile(Trial::percents[i]);
    }
    const Verdict verdict(results);
    if (verdict.kind != Verdict::Kind::passed) {
        const bool has_failed = verdict.kind == Verdict::Kind::failed;
        trial.outcome = has_failed ? Trial::Outcome::failed : Trial::Outcome::invalid;
        trial.reason = verdict.reasons.front();
    } else if (const std::optional<std::string> backlog = find_backlog(results.metrics)) {
        trial.outcome = Trial::Outcome::failed;
        trial.reason = *backlog;
    }
}

// A lower rate is no cure for a server that is down, or for a script that cannot run at all.
bool is_hopeless(const Trials& trials, const Results& results) {
    if (!results.faults.empty()) return true;
    const bool has_any_held =
        std::ranges::count(trials, Trial::Outcome::held, &Trial::outcome) != 0;
    const Metrics& metrics = results.metrics;
    const bool is_too_slow = !metrics.total.latency[Ending::timed_out].empty();
    return !trials.back().is_probe && !has_any_held && !is_too_slow &&
           (metrics.total.succeeded() == 0 || metrics.iterations == 0);
}

// The server may still be working on requests that have timed out.
Duration rest_after(const Trial& trial, const Metrics& metrics) {
    if (trial.outcome == Trial::Outcome::held) return {};
    return metrics.total.latency[Ending::timed_out].empty() ? trial.length / 5 : trial.length;
}

void doubt_unless_bounded(Results& results) {
    const Trial* held = results.trials->highest_held();
    const Trial* bound = results.trials->lowest_not_held();
    const Trial* failed = results.trials->lowest_failed();
    if (held == nullptr || bound == nullptr || results.is_interrupted) return;
    if (failed != nullptr && failed->rate <= held->rate * near_enough) return;
    results.faults.push_back(
        fmt::format("the server may sustain more than {}, but the trial at {} was invalid: {}",
                    show_rate(held->rate), show_rate(bound->rate), bound->reason));
}

}  // namespace

Flags flags_for_search(Flags flags, const SearchOptions& options) {
    const auto add_unless_given = [&flags](const std::string& key, const std::string& text) {
        const auto is_given = [&key](const auto& setting) { return setting.first == key; };
        if (std::ranges::none_of(flags.settings, is_given)) flags.settings.emplace_back(key, text);
    };
    add_unless_given("rate", fmt::format("{:.9f}/s", std::min(usual_first_rate, options.ceiling)));
    add_unless_given("duration", "10s");
    return flags;
}

void check_search(const LoadPlan& plan, const SearchOptions& options) {
    const Workload& first = plan.workloads.front();
    if (first.profile.peak() > options.ceiling * (1 + 1e-3))
        throw std::runtime_error("--rate, at which the search starts, is above --max-rate");
    if (first.duration == Duration::zero()) throw std::runtime_error("a trial needs a --duration");
    for (const Threshold& threshold : plan.thresholds) {
        using enum Threshold::Metric;
        const bool is_of_amount =
            threshold.metric == rate || threshold.metric == requests || threshold.metric == count;
        if (!is_of_amount || threshold.holds_for(0)) continue;
        throw std::runtime_error(fmt::format(
            "--find-max needs thresholds that hold at low rates, but `{}` asks for more load",
            printable(threshold.rule)));
    }
}

// A queue that grows makes even the quickest requests slow. It grows by this share of the time that
// passes if the rate is that much above what the server can do.
std::optional<std::string> find_backlog(const Metrics& metrics) {
    constexpr double excess = 0.025;
    constexpr double histogram_error = 1.05;
    constexpr std::uint64_t fewest_replies = 20;
    for (const auto& [name, stats] : metrics.steps) {
        const std::uint64_t whole = second_of(metrics.sending) / stats.series.seconds_each;
        if (whole < 2 || stats.outside_totals == stats.judged()) continue;
        const std::uint64_t third = std::max<std::uint64_t>(whole / 3, 1);
        BasicHistogram<5> early;
        BasicHistogram<5> late;
        for (const auto& [number, interval] : stats.series.intervals) {
            if (number < third) early.merge(interval.latency.successes());
            if (number >= whole - third && number < whole) late.merge(interval.latency.successes());
        }
        if (early.count < fewest_replies || late.count < fewest_replies) continue;
        if (late.percentile(10) <=
            early.percentile(50) * histogram_error + metrics.sending * excess / 2)
            continue;
        return fmt::format("the server fell behind: the median of {} grew from {} to {}", name,
                           show_duration(early.percentile(50)), show_duration(late.percentile(50)));
    }
    return std::nullopt;
}

Results find_max_rate(LoadPlan& plan, const SearchOptions& options, bool is_quiet,
                      const std::function<Results()>& run) {
    const Workload& first = plan.workloads.front();
    const RateSearch search{std::min(first.profile.peak(), options.ceiling), options.ceiling,
                            *first.duration};
    const Duration trial_length = *first.duration;
    Trials trials;
    Results shown;
    bool is_interrupted = false;
    for (std::optional<Trial> trial = search.next(trials); trial && !is_interrupted;) {
        set_trial(plan, *trial);
        const Results results = run();
        // Each trial has data of its own, or it would find the last one's in the server's caches.
        ++plan.seed;
        is_interrupted = results.is_interrupted;
        if (!is_interrupted) judge_trial(trials.emplace_back(*trial), results);
        const Trial* best = trials.highest_held();
        if (best == nullptr || (best == &trials.back() && !is_interrupted)) shown = results;
        if (is_interrupted) break;
        const Trial& last = trials.back();
        if (!is_quiet) {
            write_error(fmt::format("{} at {}: {}\n", last.is_probe ? "probe" : "trial",
                                    show_rate(last.rate),
                                    last.reason.empty() ? "held" : printable(last.reason)));
        }
        trial = is_hopeless(trials, results) ? std::nullopt : search.next(trials);
        is_interrupted = trial && is_interrupted_within(rest_after(last, results.metrics));
    }
    shown.is_interrupted = is_interrupted;
    shown.trials = std::move(trials);
    if (trial_length < std::chrono::seconds(2)) {
        shown.notes.emplace_back(
            "a trial of under 2 s cannot show a growing backlog, so the rate may be too high");
    }
    doubt_unless_bounded(shown);
    return shown;
}

}  // namespace joist::load
