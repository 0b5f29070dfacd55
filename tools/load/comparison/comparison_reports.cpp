// A comparison for a terminal, for programs, for a browser and for a CI server.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cctype>

#include "tools/load/comparison/comparison.hpp"
#include "tools/load/reports/page.hpp"
#include "tools/load/reports/plots.hpp"
#include "tools/load/reports/terminal.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/text/ascii.hpp"
#include "tools/text/escaping.hpp"
#include "tools/text/junit.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

using enum Difference::Outcome;

constexpr std::array outcome_words{"same", "noise", "better", "worse"};

const char* verdict_of(const Comparison& comparison) {
    return comparison.has(worse) ? "worse" : comparison.has(better) ? "better" : "same";
}

std::string name_of(const Difference& difference) {
    if (difference.subject.empty()) return difference.figure;
    return printable(difference.subject) + ' ' + difference.figure;
}

std::string change_in(const Difference& difference) {
    if (difference.before == difference.after) return "0%";
    if (difference.before == 0) return "-";
    const double ratio = difference.after / difference.before;
    return ratio >= 10 ? fmt::format("{:.0f} times", ratio)
                       : fmt::format("{:+.0f}%", (ratio - 1) * 100);
}

std::string sentence_for(const Difference& difference) {
    return fmt::format("{} went from {} to {}", name_of(difference),
                       show_quantity(difference.before, difference.quantity),
                       show_quantity(difference.after, difference.quantity));
}

std::vector<std::string> reasons_for(const Comparison& comparison) {
    std::vector<std::string> reasons;
    const Difference::Outcome decisive = comparison.has(worse) ? worse : better;
    for (const Difference& difference : comparison.differences) {
        if (difference.outcome == decisive) reasons.push_back(sentence_for(difference));
    }
    if (comparison.differences.empty()) reasons.emplace_back("the runs have no figure in common");
    if (reasons.empty()) {
        reasons.push_back(fmt::format("no figure changed beyond noise and the tolerance of {:g}%",
                                      comparison.tolerance * 100));
    }
    return reasons;
}

Table difference_table(const Comparison& comparison) {
    if (comparison.differences.empty()) return {};
    Table table{{"figure", "old", "new", "change", "outcome"}};
    for (const Difference& difference : comparison.differences) {
        table.push_back({name_of(difference), show_quantity(difference.before, difference.quantity),
                         show_quantity(difference.after, difference.quantity),
                         change_in(difference), outcome_words[std::size_t(difference.outcome)]});
    }
    return table;
}

std::string run_in_words(const Results& results) {
    return printable(fmt::format("{}: {}; {} requests", results.target, results.load,
                                 show_count(results.metrics.total.requests)));
}

std::string comparison_as_text(const Comparison& comparison, bool has_colour) {
    std::string text =
        fmt::format("old  {}\nnew  {}\n\n{}", run_in_words(comparison.before),
                    run_in_words(comparison.after), aligned(difference_table(comparison)));
    for (const std::string& note : comparison.notes)
        text += fmt::format("  note  {}\n", printable(note));
    if (!comparison.notes.empty()) text += '\n';
    text += painted(in_upper_case(verdict_of(comparison)),
                    comparison.has(worse) ? Colour::red : Colour::green, has_colour);
    const std::vector<std::string> reasons = reasons_for(comparison);
    for (const std::string& reason : reasons)
        text.append(reasons.size() == 1 ? ": " : "\n  ") += reason;
    return text + '\n';
}

std::string json_list(std::vector<std::string> texts) {
    for (std::string& text : texts) text = json_string(text);
    return fmt::format("[{}]", fmt::join(texts, ", "));
}

std::string comparison_as_json(const Comparison& comparison) {
    std::vector<std::string> figures;
    for (const Difference& difference : comparison.differences) {
        const double scale = difference.quantity == Quantity::seconds ? 1000 : 1;
        figures.push_back(fmt::format(
            "\n    "
            R"({{"subject": {}, "figure": "{}", "old": {:.9g}, "new": {:.9g}, "outcome": "{}"}})",
            difference.subject.empty() ? "null" : json_string(difference.subject),
            difference.figure, difference.before * scale, difference.after * scale,
            outcome_words[std::size_t(difference.outcome)]));
    }
    return fmt::format(
        "{{\n  \"verdict\": \"{}\",\n  \"reasons\": {},\n  \"notes\": {},\n  \"tolerance\": {:g},\n"
        "  \"figures\": [{}\n  ]\n}}\n",
        verdict_of(comparison), json_list(reasons_for(comparison)), json_list(comparison.notes),
        comparison.tolerance, fmt::join(figures, ","));
}

std::string distributions_of(const std::string& title, const StepStats& before,
                             const StepStats& after) {
    const Histogram& old_times = before.latency.successes();
    const Histogram& new_times = after.latency.successes();
    Chart chart = distribution(std::array{Population{"old", "blue", old_times, old_times.count},
                                          Population{"new", "amber", new_times, new_times.count}});
    chart.title = title;
    return chart.html();
}

// The runs are laid over each other by the share of their time that has passed.
std::string latencies_of(const Comparison& comparison, int percent) {
    Chart chart{fmt::format("p{} through the run", percent), Chart::Shape::lines,
                Quantity::seconds};
    chart.ticks = LinearAxis(1, Quantity::share).marks;
    chart.series = {{"old", "blue", Timeline(comparison.before).latencies(percent)},
                    {"new", "amber", Timeline(comparison.after).latencies(percent)}};
    const std::size_t count =
        std::max(chart.series[0].values.size(), chart.series[1].values.size());
    for (Series& series : chart.series) {
        const std::vector<std::optional<double>> values = std::exchange(series.values, {});
        for (std::size_t i = 0; i < count; ++i)
            series.values.push_back(values[i * values.size() / count]);
    }
    for (std::size_t i = 0; i < count; ++i) {
        const double place = (static_cast<double>(i) + 0.5) / static_cast<double>(count);
        chart.points.push_back({place, fmt::format("at {:.0f}%", place * 100)});
    }
    return chart.html();
}

std::string comparison_as_html(const Comparison& comparison) {
    const Metrics& before = comparison.before.metrics;
    const Metrics& after = comparison.after.metrics;
    std::string html = verdict_box(verdict_of(comparison), comparison.has(worse) ? "red" : "green",
                                   reasons_for(comparison));
    html += fmt::format(
        "<h1>Two load tests compared</h1>\n<dl><dt>old</dt><dd>{}</dd>"
        "<dt>new</dt><dd>{}</dd>\n",
        markup_text(run_in_words(comparison.before)), markup_text(run_in_words(comparison.after)));
    for (const std::string& note : comparison.notes)
        html += fmt::format("<dt class=\"amber\">note</dt><dd>{}</dd>\n", markup_text(note));
    html += "</dl>\n" + page_section("Figures", html_table(difference_table(comparison)));
    html += page_section("The whole run",
                         chart_grid(latencies_of(comparison, 50) + latencies_of(comparison, 95) +
                                    distributions_of("Successes", before.total, after.total)));
    std::string steps;
    for (const auto& [name, stats] : before.steps) {
        const auto found = after.steps.find(name);
        if (found != after.steps.end() && before.steps.size() > 1)
            steps += distributions_of(name, stats, found->second);
    }
    html += page_section("The successes of each step", chart_grid(steps));
    return whole_page(fmt::format("{}: {}", comparison.after.target, verdict_of(comparison)), html);
}

std::string comparison_as_junit(const Comparison& comparison) {
    std::vector<JunitCase> cases;
    for (const Difference& difference : comparison.differences) {
        cases.push_back(
            {name_of(difference) + " is no worse",
             difference.outcome == worse ? JunitCase::Outcome::failure : JunitCase::Outcome::passed,
             sentence_for(difference)});
    }
    return junit_document({{comparison.after.target, cases, comparison.after.metrics.duration,
                            comparison_as_text(comparison, false)}});
}

}  // namespace

int Comparison::write(const ReportFiles& files) const {
    return files.write(
        {[this](bool has_colour) { return comparison_as_text(*this, has_colour); },
         [this] { return comparison_as_json(*this); }, [this] { return comparison_as_html(*this); },
         [this] { return comparison_as_junit(*this); }},
        has(worse) ? failed_test : exit_code::success);
}

}  // namespace joist::load
