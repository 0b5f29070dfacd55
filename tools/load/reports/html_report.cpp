// The report of a run as one page: the verdict first, then the whole run, and then each step.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "tools/load/reports/page.hpp"
#include "tools/load/reports/plots.hpp"
#include "tools/load/reports/reports.hpp"
#include "tools/load/reports/summary.hpp"
#include "tools/text/escaping.hpp"

namespace joist::load {
namespace {

constexpr std::array page_percents{50.0, 90.0, 95.0, 99.0, 99.9, 100.0};
// With more steps than this, only those with failures are unfolded.
constexpr std::size_t most_unfolded_steps = 6;
constexpr std::array phase_colours{"violet", "amber", "red", "blue", "green"};

std::string date_and_time(std::chrono::milliseconds unix_time) {
    const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(unix_time).count();
    std::tm parts{};
    gmtime_r(&seconds, &parts);
    std::array<char, 40> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%F %T UTC", &parts)};
}

std::string headlines(const Results& results) {
    const StepStats& total = results.metrics.total;
    std::string html = R"(<div class="headlines">)";
    const auto add = [&html](const std::string& value, std::string_view label) {
        html += fmt::format("<div><b>{}</b>{}</div>", value, label);
    };
    if (const Trial* best = results.trials ? results.trials->highest_held() : nullptr)
        add(show_rate(best->rate), "max rate");
    add(show_count(total.requests), "requests");
    if (const std::optional<double> rate = results.metrics.rate_of(total))
        add(show_rate(*rate), "successes");
    if (total.judged() != 0) {
        add(show_share(static_cast<double>(total.failed) / static_cast<double>(total.judged())),
            "failed");
    }
    for (const int percent : Trial::percents) {
        if (!total.latency.empty())
            add(show_duration(total.latency.percentile(percent)), fmt::format("p{}", percent));
    }
    return html + "</div>\n";
}

std::string threshold_list(const Verdict& verdict) {
    std::string html;
    for (const Verdict::ThresholdResult& judgement : verdict.judged_thresholds) {
        html += fmt::format(
            "<dt class=\"{}\">{}</dt><dd>{}</dd>\n", judgement.has_passed ? "green" : "red",
            judgement.has_passed ? "kept" : "missed", markup_text(judgement.line()));
    }
    return html.empty() ? "" : "<dl>" + html + "</dl>\n";
}

std::string search_part(const Trials& trials) {
    Table table = trial_table(trials);
    if (table.empty()) return "";
    table.front().emplace_back("reason");
    for (std::size_t i = 0; i < trials.size(); ++i) table[i + 1].push_back(trials[i].reason);
    return html_table(table, 1) + chart_grid(trials_chart(trials).html()) +
           R"(<p class="soft">The rest of this page is of one trial: the highest that held, or )"
           "else the last.</p>\n";
}

std::string distribution_of(const Results& results, const Times& times) {
    Histogram failures;
    for (const Ending ending : {Ending::failed, Ending::timed_out, Ending::broken_off})
        failures.merge(times[ending]);
    const std::uint64_t whole = times.successes().count + failures.count;
    const std::array populations{Population{results.has_successes_apart ? "succeeded" : "answered",
                                            "green", times.successes(), whole},
                                 Population{"failed", "red", failures, whole}};
    return distribution(populations).html();
}

std::string run_charts(const Results& results) {
    if (results.metrics.seconds.empty()) return "";
    const Timeline timeline(results);
    return R"(<p class="soft">Times of day are in UTC.</p>)" +
           chart_grid(timeline.outcomes().html() + timeline.latency().html() +
                      timeline.users().html() + timeline.latency_against_rate().html() +
                      distribution_of(results, results.metrics.total.latency));
}

std::string failure_table(const Metrics& metrics) {
    Table table{{"step", "count", "cause", "example"}};
    for (const FailureRow& row : failure_rows(metrics))
        table.push_back({row.step, show_count(row.count), row.cause, row.example});
    return table.size() > 1 ? html_table(table, 2) : "";
}

// A bar for each step, which shows how the time of all its requests divides.
std::string phase_shares(const Metrics& metrics) {
    std::string bars;
    for (const auto& [name, stats] : metrics.steps) {
        double whole = 0;
        for (const Times& times : stats.phases) whole += times.total_nanoseconds();
        if (whole == 0) continue;
        bars += fmt::format("<span>{}</span><div>", markup_text(name));
        for (std::size_t i = 0; i < stats.phases.size(); ++i) {
            const double share = stats.phases[i].total_nanoseconds() / whole;
            if (share == 0) continue;
            bars += fmt::format(R"(<i class="{}" style="width:{:.2f}%" title="{}: {}"></i>)",
                                phase_colours[i], share * 100, phase_in_words(Phase(i)),
                                show_share(share));
        }
        bars += "</div>\n";
    }
    if (bars.empty()) return "";
    std::string html = "<figcaption><b>Share of the time</b>";
    for (std::size_t i = 0; i < phase_names.size(); ++i) {
        html += fmt::format(R"(<span class="key {}">{}</span>)", phase_colours[i],
                            phase_in_words(Phase(i)));
    }
    return fmt::format(R"(<figure>{}</figcaption><div class="shares">{}</div></figure>)", html,
                       bars);
}

std::string phase_table(const StepStats& stats) {
    Table table{{"phase", "count", "mean", "p50", "p95", "p99", "max"}};
    for (std::size_t i = 0; i < stats.phases.size(); ++i) {
        const Times& times = stats.phases[i];
        if (times.empty()) continue;
        Row& row = table.emplace_back(
            Row{phase_in_words(Phase(i)), show_count(times.count()), show_duration(times.mean())});
        for (const double percent : {50, 95, 99, 100})
            row.push_back(show_duration(times.percentile(percent)));
    }
    return table.size() > 1 ? html_table(table) : "";
}

// A run with only one step has said it all already.
std::string step_parts(const Results& results) {
    const auto& steps = results.metrics.steps;
    if (steps.size() == 1 && steps.begin()->second.outside_totals == 0) return "";
    std::string html;
    for (const auto& [name, stats] : steps) {
        std::string charts;
        if (!stats.series.intervals.empty()) {
            const Timeline timeline(results, stats.series);
            charts = timeline.outcomes().html() + timeline.latency().html();
        }
        html += fmt::format(
            R"(<details{}><summary><b>{}</b> <span class="soft">{} succeeded, {} failed</span>)"
            "</summary>{}{}</details>\n",
            steps.size() <= most_unfolded_steps || stats.failed != 0 ? " open" : "",
            markup_text(name), show_count(stats.succeeded()), show_count(stats.failed),
            chart_grid(charts + distribution_of(results, stats.latency)), phase_table(stats));
    }
    return html;
}

std::string detail_list(const Results& results) {
    std::string html = "<dl>";
    for (const auto& [label, line] : summary_lines(results))
        html += fmt::format("<dt>{}</dt><dd>{}</dd>\n", label, markup_text(line));
    return html + "</dl>\n";
}

std::string crash_list(const Metrics& metrics) {
    std::string html;
    for (const auto& [place, crash] : metrics.crashes) {
        html += "<pre>";
        for (const std::string& line : crash_lines(place, crash)) html += markup_text(line) + '\n';
        html += "</pre>\n";
    }
    return html;
}

}  // namespace

std::string html_report(const Results& results, const Verdict& verdict) {
    const Metrics& metrics = results.metrics;
    std::vector<std::string> lines = verdict.reasons;
    if (results.trials) lines.push_back("max rate: " + search_outcome(*results.trials));
    std::string html = verdict_box(verdict.name(),
                                   verdict.kind == Verdict::Kind::passed   ? "green"
                                   : verdict.kind == Verdict::Kind::failed ? "red"
                                                                           : "amber",
                                   lines);
    html += fmt::format("<h1>Load test of {}</h1>\n<p class=\"soft\">{}; seed {}; started {}</p>\n",
                        markup_text(results.target), markup_text(results.load), results.seed,
                        date_and_time(results.started_at));
    html += headlines(results);
    html += page_section("Thresholds", threshold_list(verdict));
    html += page_section("Crashes", crash_list(metrics));
    if (results.trials) html += page_section("Trials", search_part(*results.trials));
    html += page_section("Latency", html_table(step_table(results, page_percents)));
    html += page_section("The whole run", run_charts(results));
    html += page_section("Failures", failure_table(metrics));
    html += page_section("Phases", phase_shares(metrics) + phase_table(metrics.total));
    html += page_section("Timers", html_table(timer_table(metrics, page_percents)));
    html += page_section("Each step", step_parts(results));
    html += page_section("Details", detail_list(results));
    return whole_page(fmt::format("{}: {}", results.target, verdict.name()), html);
}

}  // namespace joist::load
