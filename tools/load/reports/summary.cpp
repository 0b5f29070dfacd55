#include "tools/load/reports/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

Row with_headings(Row row, std::span<const double> percents) {
    for (const double percent : percents)
        row.push_back(percent == 100 ? "max" : fmt::format("p{:g}", percent));
    return row;
}

Row with_times(Row row, const auto& times, std::span<const double> percents) {
    for (const double percent : percents)
        row.push_back(!times.empty() ? show_duration(times.percentile(percent)) : "-");
    return row;
}

std::string example_in_words(const FailureExample& example) {
    std::string text = example.request.empty() ? "one" : printable(example.request);
    if (example.ended != Duration::zero()) text += " at " + show_duration(example.ended);
    text += ", which took " + show_duration(example.latency);
    if (example.user != 0)
        text += fmt::format(" (user {}, iteration {})", example.user, example.iteration);
    return text;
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

Table step_table(const Results& results, std::span<const double> percents) {
    const Metrics& metrics = results.metrics;
    Table rows{with_headings({"latency", "requests", "failed"}, percents)};
    const auto add = [&](const std::string& name, const StepStats& stats) {
        rows.push_back(
            with_times({printable(name), show_count(stats.requests), show_count(stats.failed)},
                       stats.latency, percents));
        if (stats.failed == 0 || stats.succeeded() == 0 || !results.has_successes_apart) return;
        rows.push_back(with_times({"- successes", show_count(stats.succeeded()), ""},
                                  stats.latency.successes(), percents));
    };
    for (const auto& [name, stats] : metrics.steps) add(name, stats);
    if (metrics.steps.size() != 1) add("all", metrics.total);
    if (metrics.total.latency.total_nanoseconds() != metrics.total.service.total_nanoseconds())
        rows.push_back(with_times({"service time", "", ""}, metrics.total.service, percents));
    return rows;
}

Table timer_table(const Metrics& metrics, std::span<const double> percents) {
    if (metrics.custom_timers.empty()) return {};
    Table rows{with_headings({"timer", "count"}, percents)};
    for (const auto& [name, times] : metrics.custom_timers)
        rows.push_back(with_times({printable(name), show_count(times.count)}, times, percents));
    return rows;
}

Table trial_table(const Trials& trials) {
    if (trials.empty()) return {};
    Table rows{{"trial", "outcome", "for", "requests", "failed"}};
    for (const int percent : Trial::percents) rows.front().push_back(fmt::format("p{}", percent));
    for (const Trial& trial : trials) {
        Row& row = rows.emplace_back(Row{show_rate(trial.rate) + (trial.is_probe ? ", probe" : ""),
                                         Trial::outcome_names[std::size_t(trial.outcome)],
                                         show_duration(trial.length), show_count(trial.requests),
                                         show_count(trial.failed)});
        for (std::size_t i = 0; i < Trial::percents.size(); ++i)
            row.push_back(trial.latency ? show_duration((*trial.latency)[i]) : "-");
    }
    return rows;
}

std::string phase_in_words(Phase phase) {
    if (phase == Phase::tls) return "TLS";
    return phase == Phase::first_byte ? "first byte" : std::string(phase_names[std::size_t(phase)]);
}

std::vector<FailureRow> failure_rows(const Metrics& metrics) {
    std::vector<FailureRow> rows;
    for (const auto& [name, stats] : metrics.steps) {
        for (const auto& [cause, alike] : stats.failures) {
            rows.push_back({printable(name), printable(cause), alike.count,
                            alike.example ? example_in_words(*alike.example) : ""});
        }
    }
    std::ranges::stable_sort(rows, std::greater(), &FailureRow::count);
    return rows;
}

std::string search_outcome(const Trials& trials) {
    const Trial* held = trials.highest_held();
    const Trial* bound = trials.lowest_not_held();
    if (bound == nullptr) {
        if (held == nullptr) return "no trial was finished";
        return fmt::format("at least {}; no higher rate was tried in full", show_rate(held->rate));
    }
    const std::string why =
        fmt::format("at {}, {}", show_rate(bound->rate), printable(bound->reason));
    if (held == nullptr) return "none; " + why;
    return fmt::format("{}{}; {}", bound->outcome == Trial::Outcome::invalid ? "at least " : "",
                       show_rate(held->rate), why);
}

std::vector<std::pair<std::string, std::string>> summary_lines(const Results& results) {
    const Metrics& metrics = results.metrics;
    const StepStats& total = metrics.total;
    std::vector<std::pair<std::string, std::string>> all;
    std::string requests = show_count(total.requests);
    if (metrics.duration > Duration::zero()) requests += " in " + show_duration(metrics.duration);
    all.emplace_back(
        "requests",
        requests + counted({{total.redirects, "redirected"},
                            {metrics.resent, "sent twice"},
                            {metrics.uploads_stopped, "uploads stopped by the server"},
                            {metrics.setup_requests, "more in the set-up and tear-down"},
                            {metrics.in_flight, "still in flight"}}));
    if (const std::optional<double> rate = metrics.rate_of(total)) {
        all.emplace_back("successes",
                         fmt::format("{}, at {}", show_count(total.succeeded()), show_rate(*rate)));
    }
    if (!total.status.empty()) all.emplace_back("status", listed(total.status));
    if (!total.errors.empty()) all.emplace_back("errors", listed(total.errors));
    std::map<std::string_view, std::uint64_t> protocols;
    for (std::size_t i = 1; i < protocol_names.size(); ++i) {
        if (total.protocols[i] != 0) protocols[protocol_names[i]] = total.protocols[i];
    }
    if (!protocols.empty()) all.emplace_back("protocol", listed(protocols));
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
    for (const auto& [name, count] : metrics.custom_counters) {
        const std::optional<double> rate = metrics.rate_of(count);
        all.emplace_back("counter", fmt::format("{}: {}{}", printable(name), show_count(count),
                                                rate ? ", at " + show_rate(*rate) : ""));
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
