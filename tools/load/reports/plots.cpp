#include "tools/load/reports/plots.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace joist::load {
namespace {

constexpr std::uint64_t most_points = 400;
constexpr std::size_t distribution_bars = 48;
constexpr std::uint64_t seconds_a_day = 86'400;

// For p50, p95 and p99, which Trial::percents lists too.
constexpr std::array latency_colours{"blue", "amber", "red"};

std::string elapsed_in_words(std::uint64_t seconds) {
    if (seconds >= 7200 && seconds % 3600 == 0) return fmt::format("{} h", seconds / 3600);
    if (seconds >= 120 && seconds % 60 == 0) return fmt::format("{} min", seconds / 60);
    if (seconds < 120) return fmt::format("{} s", seconds);
    return fmt::format("{} min {} s", seconds / 60, seconds % 60);
}

// At most five ticks fit on a narrow screen.
std::uint64_t seconds_between_ticks(double length) {
    for (const std::uint64_t step :
         {1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10'800, 21'600, 43'200}) {
        if (static_cast<double>(step) * 4 >= length) return step;
    }
    return seconds_a_day * static_cast<std::uint64_t>(std::ceil(length / 4 / seconds_a_day));
}

// The powers of ten from one logarithm of nanoseconds to another, with more or fewer as they fit.
std::vector<Mark> logarithmic_ticks(double low, double high) {
    std::vector<Mark> ticks;
    const double span = high - low;
    const std::vector<int> factors = span <= 1.4   ? std::vector{1, 2, 5}
                                     : span <= 2.4 ? std::vector{1, 3}
                                                   : std::vector{1};
    const int stride = 1 + static_cast<int>(span / 5);
    for (auto power = static_cast<int>(low); power <= high; power += stride) {
        for (const int factor : factors) {
            const double at = power + std::log10(factor);
            if (at < low || at > high) continue;
            constexpr std::array units{"ns", "us", "ms", "s"};
            const int unit = std::min(power / 3, 3);
            ticks.push_back(
                {(at - low) / span, fmt::format("{:g} {}", factor * std::pow(10, power - 3 * unit),
                                                units[static_cast<std::size_t>(unit)])});
        }
    }
    return ticks;
}

double logarithm_of(Duration time) {
    return std::log10(std::max(static_cast<double>(time.count()), 1000.0));
}

}  // namespace

Timeline::Timeline(const Results& results) : Timeline(results, results.metrics.seconds, 1) {}

Timeline::Timeline(const Results& results, const StepSeries& series)
    : Timeline(results, series.intervals, series.seconds_each) {}

// What ends just after the last whole interval is no sample of a rate, and joins that interval.
Timeline::Timeline(const Results& results, const std::map<std::uint64_t, SecondStats>& intervals,
                   std::uint64_t seconds_each)
    : started_(results.overlap.first_start),
      length_(std::max(Seconds(results.metrics.duration).count(), 1e-6)),
      sending_(Seconds(results.metrics.sending).count()) {
    const auto whole = static_cast<std::uint64_t>(
        std::max(std::round(length_ / static_cast<double>(seconds_each)), 1.0));
    const std::uint64_t joined = (whole + most_points - 1) / most_points;
    seconds_each_ = seconds_each * joined;
    points_.resize((whole + joined - 1) / joined);
    for (const auto& [number, interval] : intervals) {
        SecondStats& point = points_[std::min<std::size_t>(number / joined, points_.size() - 1)];
        const std::uint64_t busiest = std::max(point.users, interval.users);
        point.merge(interval);
        point.users = busiest;
    }
}

double Timeline::rate_in(std::size_t point, std::uint64_t count) const {
    const auto usual = static_cast<double>(seconds_each_);
    const bool is_last = point + 1 == points_.size();
    return static_cast<double>(count) /
           (is_last ? length_ - usual * static_cast<double>(point) : usual);
}

std::string Timeline::clock_at(std::uint64_t second) const {
    const std::uint64_t time = (second_of(started_) + second) % seconds_a_day;
    return fmt::format("{:02}:{:02}:{:02}", time / 3600, time / 60 % 60, time % 60);
}

Chart Timeline::blank(std::string title, Quantity quantity) const {
    Chart chart{std::move(title), Chart::Shape::lines, quantity};
    const std::uint64_t end = points_.size() * seconds_each_;
    const std::uint64_t step = seconds_between_ticks(static_cast<double>(end));
    for (std::uint64_t second = 0; second <= end; second += step) {
        chart.ticks.push_back({static_cast<double>(second) / static_cast<double>(end),
                               elapsed_in_words(second) + '\n' + clock_at(second)});
    }
    for (std::size_t i = 0; i < points_.size(); ++i) {
        const std::uint64_t second = i * seconds_each_;
        chart.points.push_back(
            {(static_cast<double>(i) + 0.5) / static_cast<double>(points_.size()),
             fmt::format("from {}, {} UTC", elapsed_in_words(second), clock_at(second))});
    }
    return chart;
}

std::vector<std::optional<double>> Timeline::latencies(double percent) const {
    std::vector<std::optional<double>> values(points_.size());
    for (std::size_t i = 0; i < points_.size(); ++i) {
        const CoarseTimes& times = points_[i].latency;
        if (!times.empty()) values[i] = Seconds(times.percentile(percent)).count();
    }
    return values;
}

Chart Timeline::outcomes() const {
    Chart chart = blank("Requests", Quantity::rate);
    chart.series = {{"failed", "red"}, {"succeeded", "green"}, {"dropped", "amber"}};
    bool has_dropped = false;
    for (std::size_t i = 0; i < points_.size(); ++i) {
        const SecondStats& point = points_[i];
        // The hops of redirects have no times, and format 1 has failures among those of successes.
        const std::uint64_t succeeded =
            std::min(point.latency.successes().count, point.requests - point.failed);
        chart.series[0].values.emplace_back(rate_in(i, point.failed));
        chart.series[1].values.emplace_back(rate_in(i, succeeded));
        chart.series[2].values.emplace_back(rate_in(i, point.dropped));
        has_dropped |= point.dropped != 0;
    }
    if (!has_dropped) chart.series.pop_back();
    return chart;
}

Chart Timeline::latency() const {
    Chart chart = blank("Latency", Quantity::seconds);
    for (std::size_t i = Trial::percents.size(); i-- > 0;) {
        const int percent = Trial::percents[i];
        chart.series.push_back(
            {fmt::format("p{}", percent), latency_colours[i], latencies(percent)});
    }
    return chart;
}

Chart Timeline::users() const {
    Chart chart = blank("Users at work", Quantity::count);
    Series& series = chart.series.emplace_back(Series{"most", "violet"});
    for (const SecondStats& point : points_)
        series.values.emplace_back(static_cast<double>(point.users));
    return chart;
}

// The wait for the last replies is left out, since no load was sent then.
Chart Timeline::latency_against_rate() const {
    Chart chart = latency();
    chart.title = "Latency against rate";
    chart.shape = Chart::Shape::dots;
    const double sent = std::round(sending_ / static_cast<double>(seconds_each_));
    chart.points.resize(std::clamp<std::size_t>(static_cast<std::size_t>(sent), 1, points_.size()));
    for (Series& series : chart.series) series.values.resize(chart.points.size());
    std::vector<double> rates;
    for (std::size_t i = 0; i < chart.points.size(); ++i)
        rates.push_back(rate_in(i, points_[i].requests));
    const LinearAxis axis(std::ranges::max(rates), Quantity::rate);
    chart.ticks = axis.marks;
    for (std::size_t i = 0; i < rates.size(); ++i) {
        chart.points[i] = {rates[i] / axis.end,
                           fmt::format("{} at {}", show_quantity(rates[i], Quantity::rate),
                                       elapsed_in_words(i * seconds_each_))};
    }
    return chart;
}

Chart distribution(std::span<const Population> populations) {
    Chart chart{"Distribution", Chart::Shape::bars, Quantity::share};
    Histogram all;
    for (const Population& population : populations) all.merge(population.times);
    if (all.empty()) return chart;
    // With less than this range, a bar would be narrower than a few buckets.
    constexpr double least_span = 0.8;
    double low = logarithm_of(all.percentile(0));
    double high = std::max(logarithm_of(all.max), low);
    const double margin = std::max((least_span - (high - low)) / 2, 0.03);
    low -= margin;
    high += margin;
    const double width = (high - low) / distribution_bars;
    const auto edge = [&](std::size_t bar) {
        return show_quantity(std::pow(10, low + width * static_cast<double>(bar) - 9),
                             Quantity::seconds);
    };
    chart.ticks = logarithmic_ticks(low, high);
    for (std::size_t bar = 0; bar < distribution_bars; ++bar) {
        chart.points.push_back({(static_cast<double>(bar) + 0.5) / distribution_bars,
                                fmt::format("{} to {}", edge(bar), edge(bar + 1))});
    }
    for (const auto& [name, colour, times, whole] : populations) {
        if (times.empty()) continue;
        Series& series = chart.series.emplace_back(Series{name, colour});
        series.values.resize(distribution_bars);
        for (std::size_t bucket = times.first_bucket; bucket < times.end_bucket(); ++bucket) {
            if (times.count_in(bucket) == 0) continue;
            const double at = logarithm_of(std::min(times.highest_in(bucket), times.max));
            const double bar = std::clamp((at - low) / width, 0.0, distribution_bars - 1.0);
            std::optional<double>& share = series.values[static_cast<std::size_t>(bar)];
            share = share.value_or(0) +
                    static_cast<double>(times.count_in(bucket)) / static_cast<double>(whole);
        }
    }
    return chart;
}

Chart trials_chart(const Trials& trials) {
    Chart chart{"Latency against rate", Chart::Shape::dots, Quantity::seconds};
    if (trials.empty()) return chart;
    const LinearAxis axis(std::ranges::max(trials, {}, &Trial::rate).rate, Quantity::rate);
    chart.ticks = axis.marks;
    for (const Trial& trial : trials) {
        chart.points.push_back(
            {trial.rate / axis.end,
             fmt::format("{}{}: {}", show_rate(trial.rate), trial.is_probe ? ", a probe" : "",
                         Trial::outcome_names[std::size_t(trial.outcome)])});
    }
    for (std::size_t i = Trial::percents.size(); i-- > 0;) {
        Series& series = chart.series.emplace_back(
            Series{fmt::format("p{}", Trial::percents[i]), latency_colours[i]});
        for (const Trial& trial : trials) {
            series.values.emplace_back();
            if (trial.latency) series.values.back() = Seconds((*trial.latency)[i]).count();
        }
    }
    return chart;
}

}  // namespace joist::load
