// One page that needs no network and runs no script.
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>

#include "tools/load/reports/chart.hpp"
#include "tools/load/reports/reports.hpp"
#include "tools/load/reports/summary.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

constexpr std::uint64_t most_points = 400;

constexpr const char* head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --ink: #1c2430; --soft: #5b6675; --rule: #dde2e8; --paper: #fff;
  --blue: #1f6fd0; --green: #17803d; --amber: #b36200; --red: #c92a2a }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ee; --soft: #9aa5b4; --rule: #343c48;
  --paper: #14181f; --blue: #6cb0ff; --green: #5ccf85; --amber: #f2b04e; --red: #ff7b7b } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 1100px; margin: 0 auto; padding: 24px; overflow-wrap: anywhere }
h1 { font-size: 22px; margin: 0 } h2 { font-size: 16px; margin: 28px 0 8px }
p { margin: 4px 0 } .soft, th, dt { color: var(--soft); font-weight: normal }
.verdict { border-left: 5px solid; padding: 6px 14px; margin: 18px 0 }
.verdict b { font-size: 20px; text-transform: capitalize } .verdict p { color: var(--ink) }
.blue { color: var(--blue) } .green, .passed { color: var(--green) }
.amber, .invalid, .interrupted { color: var(--amber) } .red, .failed { color: var(--red) }
.scrolls, pre { overflow-x: auto } table { border-collapse: collapse; width: 100% }
th, td { text-align: right; padding: 5px 10px; border-bottom: 1px solid var(--rule);
  white-space: nowrap; font-variant-numeric: tabular-nums }
tr > :first-child { text-align: left; padding-left: 0 }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 3px 24px; margin: 0 }
dd { margin: 0; white-space: pre-wrap }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr));
  gap: 20px 32px; margin-top: 28px }
figure { margin: 0 } svg { width: 100% } svg text { font-size: 12px; fill: var(--soft) }
.key { margin-left: 14px; font-size: 13px } .key::before { content: "\25CF  " }
.grid { stroke: var(--rule) } .line circle { fill: currentColor }
.line path { fill: none; stroke: currentColor; stroke-width: 2; stroke-linecap: round;
  stroke-linejoin: round }
</style>
)";

std::string escaped(std::string_view text) {
    std::string html;
    for (const char c : printable(text)) {
        const bool is_markup = c == '&' || c == '<' || c == '>' || c == '"' || c == '\'';
        html += is_markup ? fmt::format("&#{};", int{c}) : std::string(1, c);
    }
    return html;
}

std::string table(const std::vector<Row>& rows) {
    std::string html = R"(<div class="scrolls"><table>)";
    for (const Row& row : rows) {
        html += "<tr>";
        for (const std::string& cell : row)
            html += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escaped(cell));
        html += "</tr>\n";
    }
    return html + "</table></div>\n";
}

std::string charts(const Metrics& metrics) {
    // What ends just after the last whole second is no sample of a rate, and joins that second.
    const double length = std::max(Seconds(metrics.duration).count(), 1e-6);
    const auto whole = static_cast<std::uint64_t>(std::max(std::round(length), 1.0));
    const std::uint64_t each = (whole + most_points - 1) / most_points;
    std::vector<SecondStats> points((whole + each - 1) / each);
    for (const auto& [number, second] : metrics.seconds) {
        SecondStats& point = points[std::min<std::size_t>(number / each, points.size() - 1)];
        const std::uint64_t users = std::max(point.users, second.users);
        point.merge(second);
        point.users = users;
    }
    const auto seconds_each = static_cast<double>(each);
    const auto line = [&](const char* name, const char* colour, auto value_of) {
        Series made{name, colour, {}};
        for (const SecondStats& point : points) made.values.push_back(value_of(point));
        return made;
    };
    const auto rate = [&](std::uint64_t SecondStats::* count) {
        return [&, count](const SecondStats& point) {
            const double rest = length - seconds_each * static_cast<double>(points.size() - 1);
            return static_cast<double>(point.*count) /
                   (&point == &points.back() ? rest : seconds_each);
        };
    };
    const auto percentile = [](double percent) {
        return [percent](const SecondStats& point) {
            return !point.latency.empty()
                       ? std::optional(Seconds(point.latency.percentile(percent)).count())
                       : std::nullopt;
        };
    };
    const auto users = [](const SecondStats& point) { return static_cast<double>(point.users); };
    return R"(<div class="charts">)" +
           chart("Requests", std::array{line("requests", "blue", rate(&SecondStats::requests))},
                 seconds_each, show_rate) +
           chart(
               "Latency",
               std::array{line("p99", "red", percentile(99)), line("p90", "amber", percentile(90)),
                          line("p50", "blue", percentile(50))},
               seconds_each,
               [](double s) { return show_duration(std::chrono::round<Duration>(Seconds(s))); }) +
           chart("Errors",
                 std::array{line("dropped", "amber", rate(&SecondStats::dropped)),
                            line("failed", "red", rate(&SecondStats::failed))},
                 seconds_each, show_rate) +
           chart("Users at work", std::array{line("users", "green", users)}, seconds_each,
                 [](double count) { return fmt::format("{:g}", count); }) +
           "</div>\n";
}

}  // namespace

std::string html_report(const Results& results, const Verdict& verdict) {
    const std::time_t started =
        std::chrono::floor<std::chrono::seconds>(results.started_at).count();
    std::string html = head;
    html += fmt::format(
        "<title>{0}: {1}</title></head><body>\n<h1>Load test of {0}</h1>\n"
        "<p class=\"soft\">{2}; seed {3}; started {4:%F %T} UTC</p>\n"
        "<div class=\"verdict {1}\"><b>{1}</b>",
        escaped(results.target), verdict.name(), escaped(results.load), results.seed,
        fmt::gmtime(started));
    for (const std::string& reason : verdict.reasons) html += "<p>" + escaped(reason) + "</p>";
    html += "</div>\n" + table(step_table(results)) + charts(results.metrics);
    if (!verdict.judged_thresholds.empty()) {
        html += "<h2>Thresholds</h2><dl>";
        for (const Verdict::ThresholdResult& judgement : verdict.judged_thresholds) {
            html += fmt::format(
                "<dt class=\"{}\">{}</dt><dd>{}</dd>\n", judgement.has_passed ? "green" : "red",
                judgement.has_passed ? "kept" : "missed", escaped(judgement.line()));
        }
        html += "</dl>\n";
    }
    html += "<h2>Details</h2><dl>";
    for (const auto& [label, line] : summary_lines(results))
        html += fmt::format("<dt>{}</dt><dd>{}</dd>\n", label, escaped(line));
    html += "</dl>\n";
    if (!results.metrics.crashes.empty()) html += "<h2>Crashes</h2>";
    for (const auto& [place, crash] : results.metrics.crashes) {
        html += "<pre>";
        for (const std::string& line : crash_lines(place, crash)) html += escaped(line) + '\n';
        html += "</pre>\n";
    }
    return html + "</body></html>\n";
}

}  // namespace joist::load
