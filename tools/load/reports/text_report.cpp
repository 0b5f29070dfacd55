#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "tools/load/reports/reports.hpp"
#include "tools/load/reports/summary.hpp"
#include "tools/load/reports/terminal.hpp"
#include "tools/text/ascii.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

// No more than these fit in 80 columns.
constexpr std::array terminal_percents{50.0, 90.0, 99.0, 99.9, 100.0};
constexpr std::size_t most_failure_lines = 8;

// The median of each phase for each step, and then the tail of the whole run.
Table median_phases(const Metrics& metrics) {
    Table table{{"phases, at p50"}};
    for (std::size_t i = 0; i < phase_names.size(); ++i)
        table.front().push_back(phase_in_words(Phase(i)));
    const auto add = [&table](const std::string& name, const StepStats& stats, double percent) {
        if (std::ranges::all_of(stats.phases, &Times::empty)) return;
        Row& row = table.emplace_back(Row{printable(name)});
        for (const Times& times : stats.phases)
            row.push_back(!times.empty() ? show_duration(times.percentile(percent)) : "-");
    };
    for (const auto& [name, stats] : metrics.steps) add(name, stats, 50);
    add("all, at p99", metrics.total, 99);
    return table.size() > 1 ? table : Table();
}

std::string labelled(std::string_view label, std::string_view line) {
    return fmt::format("  {:<11} {}\n", label, line);
}

std::string failure_lines(const Metrics& metrics) {
    const std::vector<FailureRow> rows = failure_rows(metrics);
    std::string text;
    for (const FailureRow& row : std::span(rows).first(std::min(rows.size(), most_failure_lines))) {
        text += labelled("failure",
                         fmt::format("{}: {} with {}", row.step, show_count(row.count), row.cause));
        if (!row.example.empty()) text += labelled("", "such as " + row.example);
    }
    if (rows.size() <= most_failure_lines) return text;
    return text + labelled("failure", fmt::format("{} more kinds are in --json and --html",
                                                  rows.size() - most_failure_lines));
}

}  // namespace

std::string text_report(const Results& results, const Verdict& verdict, bool has_colour) {
    const Metrics& metrics = results.metrics;
    std::string text = results.trials ? aligned(trial_table(*results.trials)) : "";
    text += fmt::format("{}: {}; seed {}\n\n", printable(results.target), printable(results.load),
                        results.seed);
    text += aligned(step_table(results, terminal_percents));
    text += aligned(median_phases(metrics));
    text += aligned(timer_table(metrics, terminal_percents));
    for (const auto& [label, line] : summary_lines(results)) text += labelled(label, line);
    text += failure_lines(metrics);
    for (const Verdict::ThresholdResult& judgement : verdict.judged_thresholds) {
        const std::string ruling = judgement.has_passed
                                       ? painted("kept  ", Colour::green, has_colour)
                                       : painted("MISSED", Colour::red, has_colour);
        text += labelled("threshold", ruling + ' ' + judgement.line());
    }
    if (results.trials) text += labelled("max rate", search_outcome(*results.trials));
    for (const auto& [place, crash] : metrics.crashes) {
        text += '\n';
        for (const std::string& line : crash_lines(place, crash)) text += "  " + line + '\n';
    }
    text += '\n';
    text += painted(in_upper_case(verdict.name()),
                    verdict.kind == Verdict::Kind::passed   ? Colour::green
                    : verdict.kind == Verdict::Kind::failed ? Colour::red
                                                            : Colour::yellow,
                    has_colour);
    for (const std::string& reason : verdict.reasons)
        text += (verdict.reasons.size() == 1 ? ": " : "\n  ") + printable(reason);
    return text + '\n';
}

}  // namespace joist::load
