#include "tools/load/reports/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

Row with_times(Row row, const auto& times) {
    for (const double percent : {50.0, 90.0, 99.0, 99.9, 100.0})
        row.push_back(!times.empty() ? show_duration(times.percentile(percent)) : "-");
    return row;
}

double total_time(const Times& times) {
    double sum = 0;
    for (const Histogram& part : times.by_ending) sum += part.sum;
    return sum;
}

std::string listed(const auto& counts) {
    std::vector<std::string> parts;
    for (const auto& [name, count] : counts)
        parts.push_back(printable(fmt::format("{}: {}", name, show_count(count))));
    return fmt::format("{}", fmt::join(parts, "   "));
}

std::string counted(std::initializer_list<std::pair<std::uint64_t, const char*>> counts) {
    std::string text;
    for (const auto& [count, what] : counts) {
        if (count != 0) text += fmt::format(", {} {}", show_count(count), what);
    }
    return text;
}

std::string delay_of(const Histogram& delays) {
    return fmt::format("{} at p99 and {} at most", show_duration(delays.percentile(99)),
                       show_duration(delays.max));
}

}  // namespace

std::vector<Row> step_table(const Results& results) {
    const Metrics& metrics = results.metrics;
    std::vector<Row> rows{{"latency", "requests", "failed", "p50", "p90", "p99", "p99.9", "max"}};
    const auto add = [&](const std::string& name, const StepStats& stats) {
        rows.push_back(
            with_times({printable(name), show_count(stats.requests), show_count(stats.failed)},
                       stats.latency));
        if (stats.failed == 0 || stats.succeeded() == 0 || !results.has_successes_apart) return;
        rows.push_back(with_times({"- successes", show_count(stats.succeeded()), ""},
                                  stats.latency.successes()));
    };
    for (const auto& [name, stats] : metrics.steps) add(name, stats);
    if (metrics.steps.size() != 1) add("all", metrics.total);
    if (total_time(metrics.total.latency) != total_time(metrics.total.service))
        rows.push_back(with_times({"service time", "", ""}, metrics.total.service));
    return rows;
}

std::vector<std::pair<std::string, std::string>> summary_lines(const Results& results) {
    const Metrics& metrics = results.metrics;
    const StepStats& total = metrics.total;
    std::vector<std::pair<std::string, std::string>> all;
    std::string requests = show_count(total.requests);
    if (metrics.duration > Duration::zero()) requests += " in " + show_duration(metrics.duration);
    all.emplace_back("requests", requests + counted({{total.redirects, "redirected"},
                                                     {metrics.resent, "sent twice"},
                                                     {metrics.setup_requests, "more in the set-up"},
                                                     {metrics.in_flight, "still in flight"}}));
    if (const std::optional<double> rate = metrics.rate_of(total)) {
        all.emplace_back("successes",
                         fmt::format("{}, at {}", show_count(total.succeeded()), show_rate(*rate)));
    }
    if (!total.status.empty()) all.emplace_back("status", listed(total.status));
    if (!total.errors.empty()) all.emplace_back("errors", listed(total.errors));
    all.emplace_back("iterations", show_count(metrics.iterations) +
                                       counted({{metrics.cut_short, "cut short by the end"},
                                                {metrics.dropped, "dropped"}}));
    if (metrics.connections != 0) {
        all.emplace_back(
            "traffic",
            fmt::format("{} sent, {} received, over {} connection{}", show_size(metrics.bytes_sent),
                        show_size(metrics.bytes_received), show_count(metrics.connections),
                        metrics.connections == 1 ? "" : "s"));
    }
    if (metrics.lateness.count != 0) {
        all.emplace_back("generator", "arrivals were late by " + delay_of(metrics.lateness));
    } else if (metrics.lag.count != 0) {
        all.emplace_back("generator", "it lagged by " + delay_of(metrics.lag));
    }
    for (const auto& [name, check] : metrics.checks) {
        all.emplace_back("check",
                         fmt::format("{}: {} passed{}", printable(name), show_count(check.passed),
                                     counted({{check.failed, "FAILED"}})));
    }
    if (!metrics.crashes.empty() && !results.is_debugging)
        all.emplace_back("note",
                         "text in a crash is left out, since it may be secret; --debug shows it");
    for (const std::string& note : results.notes) all.emplace_back("note", printable(note));
    return all;
}

std::vector<std::string> crash_lines(const std::string& place, const Crash& crash) {
    std::vector<std::string> lines{
        printable(fmt::format("{}: {} crash{}: {}", place, show_count(crash.count),
                              crash.count == 1 ? "" : "es, the first", crash.reason))};
    for (const std::string& entry : crash.stack) lines.push_back("    in " + printable(entry));
    return lines;
}

}  // namespace joist::load
