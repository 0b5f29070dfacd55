#include "tools/load/comparison/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "tools/load/comparison/noise.hpp"

namespace joist::load {
namespace {

using Outcome = Difference::Outcome;

struct LatencyFigure {
    double percent;
    std::uint64_t fewest_requests;
    double swing;  // see sure_rise()
    // Where the system places threads and how deeply CPUs sleep move a figure by this much from one
    // run to the next, and no single run shows it.
    Seconds jitter;
};
constexpr std::array latency_figures{LatencyFigure{50, 8, 1.5, Seconds(0.5e-3)},
                                     LatencyFigure{95, 20, 2, Seconds(1e-3)},
                                     LatencyFigure{99, 100, 3, Seconds(2e-3)}};
constexpr double rate_swing = 1.5;
// Whole runs of one server differ by this ratio, even if each is steady in itself.
constexpr double least_drift = 1.05;
// A smaller difference between two shares of failures is never reported.
constexpr double least_share = 0.001;

// A step of one run, or the whole run.
struct Side {
    // The intervals in which load was sent from start to end. There is at least one.
    std::uint64_t whole_intervals() const {
        if (series.intervals.empty()) return 1;
        const Duration slack = std::chrono::milliseconds(50);
        return std::max<std::uint64_t>(second_of(metrics.sending + slack) / series.seconds_each, 1);
    }

    // What ended after the last whole interval joins the last batch, if `has_tail`.
    std::vector<SecondStats> batches(std::size_t count, bool has_tail) const {
        std::vector<SecondStats> all(count);
        const std::uint64_t whole = whole_intervals();
        for (const auto& [number, interval] : series.intervals) {
            if (number < whole || has_tail)
                all[std::min<std::size_t>(number * count / whole, count - 1)].merge(interval);
        }
        return all;
    }

    double seconds_in(std::size_t batch, std::size_t count) const {
        const auto start = [&](std::size_t i) {
            return (i * whole_intervals() + count - 1) / count;
        };
        return static_cast<double>((start(batch + 1) - start(batch)) * series.seconds_each);
    }

    // The generator's own delays are in its figures too.
    double own_delay(double percent) const {
        Duration delay{};
        for (const Histogram* delays : {&metrics.lag, &metrics.lateness}) {
            if (!delays->empty()) delay = std::max(delay, delays->percentile(percent));
        }
        return Seconds(delay).count();
    }

    const Metrics& metrics;
    const StepStats& stats;
    const StepSeries& series;
};

std::size_t batch_count(const Side& a, const Side& b) {
    return std::min<std::size_t>({a.whole_intervals(), b.whole_intervals(), most_batches});
}

double seconds_at(const auto& times, double percent) {
    return std::max(Seconds(times.percentile(percent)).count(), 1e-6);
}

// The ratio by which the latency of `high` is surely above that of `low`.
double sure_slowdown(const Side& low, const Side& high, const LatencyFigure& figure) {
    const double percent = figure.percent;
    const Times& quick = low.stats.latency;
    const Times& slow = high.stats.latency;
    const double base = seconds_at(quick, percent);
    const double raised = seconds_at(slow, percent);
    const std::size_t count = batch_count(low, high);
    const std::vector<SecondStats> quick_batches = low.batches(count, true);
    const std::vector<SecondStats> slow_batches = high.batches(count, true);
    std::vector<double> rises;
    for (std::size_t i = 0; i < count && count > 1; ++i) {
        if (quick_batches[i].latency.empty() || slow_batches[i].latency.empty()) continue;
        rises.push_back(std::log(seconds_at(slow_batches[i].latency, percent) /
                                 seconds_at(quick_batches[i].latency, percent)));
    }
    if (rises.empty()) rises.push_back(std::log(raised / base));
    const double jitter =
        figure.jitter.count() + std::max(low.own_delay(percent), high.own_delay(percent));
    const double at_most = percentile_range(percent, quick.successes().count).second;
    const double at_least = percentile_range(percent, slow.successes().count).first;
    // With so few requests that even the slowest may be below the percentile, it is much less sure.
    const double drift = at_most < 100 ? least_drift : figure.swing;
    return std::min({std::exp(sure_rise(rises, figure.swing)),
                     seconds_at(slow, at_least) / seconds_at(quick, at_most),
                     (raised - jitter) / base, raised / base / drift});
}

// The ratio by which the rate of `high` is surely above that of `low`.
double sure_speedup(const Side& low, const Side& high) {
    const double ratio =
        *high.metrics.rate_of(high.stats) / std::max(*low.metrics.rate_of(low.stats), 1e-9);
    const std::size_t count = batch_count(low, high);
    const std::vector<SecondStats> low_batches = low.batches(count, false);
    const std::vector<SecondStats> high_batches = high.batches(count, false);
    const auto rate_in = [count](const Side& side, const SecondStats& batch, std::size_t i) {
        return (static_cast<double>(batch.requests - batch.failed) + 0.5) /
               side.seconds_in(i, count);
    };
    std::vector<double> rises;
    for (std::size_t i = 0; i < count && count > 1; ++i)
        rises.push_back(
            std::log(rate_in(high, high_batches[i], i) / rate_in(low, low_batches[i], i)));
    if (rises.empty()) rises.push_back(std::log(std::max(ratio, 1e-9)));
    const double sure = std::min(std::exp(sure_rise(rises, rate_swing)), ratio / least_drift);
    if (low.stats.latency.empty() || high.stats.latency.empty()) return sure;
    // Users who wait for very quick replies go as fast as the machine lets them, which varies.
    const Seconds gained = low.stats.latency.mean() - high.stats.latency.mean();
    const LatencyFigure& median = latency_figures.front();
    const bool is_within_jitter =
        gained.count() < median.jitter.count() + low.own_delay(median.percent);
    return is_within_jitter ? sure / rate_swing : sure;
}

double burstiness_of(const Side& side) {
    std::vector<Proportion> intervals;
    for (const auto& [number, interval] : side.series.intervals)
        intervals.push_back({interval.failed, interval.requests});
    return burstiness(intervals);
}

StepSeries series_of_whole(const Metrics& metrics) {
    StepSeries series;
    for (const auto& [number, second] : metrics.seconds) series.add(number, second);
    return series;
}

// A steady load is the same load however long it lasts.
std::string_view level_of(std::string_view load) {
    const bool is_steady = load.find(", to ") == load.npos && load.find(';') == load.npos;
    return is_steady ? load.substr(0, std::min(load.find(" for "), load.find(", "))) : load;
}

class Comparer {
public:
    explicit Comparer(Comparison& comparison)
        : out_(comparison), old_(comparison.before.metrics), new_(comparison.after.metrics) {}

    void compare_runs(bool has_same_load) {
        const StepSeries old_series = series_of_whole(old_);
        const StepSeries new_series = series_of_whole(new_);
        const Side before{old_, old_.total, old_series};
        const Side after{new_, new_.total, new_series};
        if (has_same_load) compare_rates(before, after);
        compare_steps("", before, after);
        compare_losses();
        const bool has_one_step = old_.steps.size() == 1 && new_.steps.size() == 1;
        if (!has_one_step) {
            each_pair("step", old_.steps, new_.steps, [this](auto& name, auto& a, auto& b) {
                compare_steps(name, {old_, a, a.series}, {new_, b, b.series});
            });
        }
        each_pair("timer", old_.custom_timers, new_.custom_timers,
                  [this](auto& name, auto& a, auto& b) { compare_timers(name, a, b); });
        each_pair("check", old_.checks, new_.checks, [this](auto& name, auto& a, auto& b) {
            compare_shares(name, "failed_checks", {a.failed, a.passed + a.failed},
                           {b.failed, b.passed + b.failed});
        });
    }

    // Each search knows its answer only to lie between a rate that held and one that did not.
    void compare_searches(const Trials& before, const Trials& after) {
        const auto held = [](const Trials& trials) {
            return trials.highest_held() != nullptr ? trials.highest_held()->rate : 0;
        };
        const auto bound = [](const Trials& trials) {
            return trials.lowest_failed() != nullptr ? trials.lowest_failed()->rate : HUGE_VAL;
        };
        add({"", "max_rate", Quantity::rate, held(before), held(after)}, false,
            held(after) / bound(before), held(before) / bound(after));
    }

private:
    template <class Map>
    void each_pair(const char* kind, const Map& before, const Map& after, auto compare) {
        for (const auto& [name, value] : before) {
            if (const auto found = after.find(name); found != after.end()) {
                compare(name, value, found->second);
            } else {
                out_.notes.push_back(fmt::format("only the old run has the {} {}", kind, name));
            }
        }
        for (const auto& [name, value] : after) {
            if (!before.contains(name))
                out_.notes.push_back(fmt::format("only the new run has the {} {}", kind, name));
        }
    }

    // `rise` and `fall` are the ratios by which the figure has surely risen, or surely fallen.
    void add(Difference difference, bool is_rise_worse, double rise, double fall) {
        const double above = 1 + out_.tolerance;
        const double below = std::max(1 - out_.tolerance, 0.0);
        if (rise > above) {
            difference.outcome = is_rise_worse ? Outcome::worse : Outcome::better;
        } else if (fall > 0 && 1 / fall < below) {
            difference.outcome = is_rise_worse ? Outcome::better : Outcome::worse;
        } else if (difference.after > difference.before * above ||
                   difference.after < difference.before * below) {
            difference.outcome = Outcome::noise;
        }
        out_.differences.push_back(std::move(difference));
    }

    void compare_rates(const Side& before, const Side& after) {
        const std::optional<double> old_rate = old_.rate_of(before.stats);
        const std::optional<double> new_rate = new_.rate_of(after.stats);
        const std::uint64_t most = std::max(before.stats.succeeded(), after.stats.succeeded());
        if (!old_rate || !new_rate || most < latency_figures.front().fewest_requests) return;
        add({"", "rate", Quantity::rate, *old_rate, *new_rate}, false, sure_speedup(before, after),
            sure_speedup(after, before));
    }

    void compare_latencies(const std::string& name, const Side& before, const Side& after) {
        const std::uint64_t fewest =
            std::min(before.stats.latency.successes().count, after.stats.latency.successes().count);
        // A set-up always has only a few.
        const bool is_aside = before.stats.outside_totals != 0;
        if (fewest < latency_figures.front().fewest_requests && !is_aside) {
            out_.notes.push_back(fmt::format("there are too few successes to compare the latency{}",
                                             name.empty() ? "" : " of " + name));
        }
        for (const LatencyFigure& figure : latency_figures) {
            if (fewest < figure.fewest_requests) continue;
            add({name, fmt::format("p{:g}", figure.percent), Quantity::seconds,
                 seconds_at(before.stats.latency, figure.percent),
                 seconds_at(after.stats.latency, figure.percent)},
                true, sure_slowdown(before, after, figure), sure_slowdown(after, before, figure));
        }
    }

    // Only the bursts of the run with fewer failures count as noise. Otherwise a server that died
    // half-way would be excused, for failing in one great burst.
    void compare_steps(const std::string& name, const Side& before, const Side& after) {
        compare_latencies(name, before, after);
        const Proportion a{before.stats.failed, before.stats.judged()};
        const Proportion b{after.stats.failed, after.stats.judged()};
        if (a.whole == 0 || b.whole == 0) return;
        compare_shares(name, "error_rate", a, b,
                       burstiness_of(a.share() < b.share() ? before : after));
    }

    void compare_timers(const std::string& name, const Histogram& before, const Histogram& after) {
        std::array<StepStats, 2> stats;
        stats[0].latency[Ending::succeeded] = before;
        stats[1].latency[Ending::succeeded] = after;
        compare_latencies(name, {old_, stats[0], stats[0].series},
                          {new_, stats[1], stats[1].series});
    }

    // Iterations that crashed or never began leave no failed request behind.
    void compare_losses() {
        const auto lost = [](const Metrics& metrics) {
            std::uint64_t count = metrics.dropped;
            for (const auto& [place, crash] : metrics.crashes) count += crash.count;
            return Proportion{count, count + metrics.iterations};
        };
        if (lost(old_).part + lost(new_).part != 0)
            compare_shares("", "lost_iterations", lost(old_), lost(new_));
    }

    void compare_shares(const std::string& name, const char* figure, Proportion before,
                        Proportion after, double burst = 1) {
        if (before.whole == 0 || after.whole == 0) return;
        // From none to all is no chance, however few there are.
        const bool is_total = std::abs(before.share() - after.share()) == 1;
        const double noise =
            is_total ? 0 : std::max(noise_between(before, after, burst), least_share);
        const auto ratio = [noise](Proportion high, Proportion low) {
            return (high.share() - noise) / std::max(low.share(), 1e-12);
        };
        add({name, figure, Quantity::share, before.share(), after.share()}, true,
            ratio(after, before), ratio(before, after));
    }

    Comparison& out_;
    const Metrics& old_;
    const Metrics& new_;
};

void note_doubts(const char* which, Results results, std::vector<std::string>& notes) {
    results.is_one_shard = results.shards.size() == 1;
    const Verdict verdict(results);
    if (verdict.kind == Verdict::Kind::interrupted)
        notes.push_back(fmt::format("the {} run was interrupted", which));
    if (verdict.kind == Verdict::Kind::invalid)
        notes.push_back(fmt::format("the {} run was invalid: {}", which, verdict.reasons.front()));
    if (results.shards.size() < results.shard_count) {
        notes.push_back(fmt::format("the {} run has only {} of its {} shards", which,
                                    results.shards.size(), results.shard_count));
    }
    if (!results.has_successes_apart) {
        notes.push_back(fmt::format(
            "the {} run timed failures together with successes, so its percentiles may be low",
            which));
    }
}

}  // namespace

Comparison::Comparison(const Results& old_results, const Results& new_results, double tolerated)
    : before(old_results), after(new_results), tolerance(tolerated) {
    note_doubts("old", before, notes);
    note_doubts("new", after, notes);
    Comparer comparer(*this);
    if (before.trials && after.trials) {
        comparer.compare_searches(*before.trials, *after.trials);
        return;
    }
    const bool has_same_load =
        level_of(before.load) == level_of(after.load) &&
        before.shards.size() * after.shard_count == after.shards.size() * before.shard_count;
    if (!has_same_load)
        notes.emplace_back("the loads differ, so rates are left out and the rest may be unfair");
    comparer.compare_runs(has_same_load);
}

bool Comparison::has(Difference::Outcome outcome) const {
    return std::ranges::count(differences, outcome, &Difference::outcome) != 0;
}

}  // namespace joist::load
