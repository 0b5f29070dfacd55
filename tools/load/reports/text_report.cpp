#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>

#include "tools/load/reports/reports.hpp"
#include "tools/load/reports/summary.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

constexpr std::string_view green = "1;32";
constexpr std::string_view red = "1;31";
constexpr std::string_view yellow = "1;33";

std::size_t width_of(const std::string& text) {
    return static_cast<std::size_t>(utf8::distance(text.begin(), text.end()));
}

std::string aligned(const std::vector<Row>& rows) {
    std::vector<std::size_t> widths(rows.front().size());
    for (const Row& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i)
            widths[i] = std::max(widths[i], width_of(row[i]));
    }
    std::string text;
    for (const Row& row : rows) {
        text += "  " + row[0] + std::string(widths[0] - width_of(row[0]), ' ');
        for (std::size_t i = 1; i < row.size(); ++i)
            text += fmt::format("  {:>{}}", row[i], widths[i]);
        text += '\n';
    }
    return text;
}

}  // namespace

std::string text_report(const Results& results, const Verdict& verdict, bool has_colour) {
    const auto painted = [has_colour](std::string_view colour, std::string_view text) {
        return has_colour ? fmt::format("\x1b[{}m{}\x1b[0m", colour, text) : std::string(text);
    };
    std::string text =
        fmt::format("{}: {}; seed {}\n\n{}\n", printable(results.target), printable(results.load),
                    results.seed, aligned(step_table(results)));
    const auto add = [&text](std::string_view label, const std::string& line) {
        text += fmt::format("  {:<11} {}\n", label, line);
    };
    for (const auto& [label, line] : summary_lines(results)) add(label, line);
    for (const Verdict::ThresholdResult& judgement : verdict.judged_thresholds) {
        add("threshold",
            fmt::format("{} {}",
                        judgement.has_passed ? painted(green, "kept  ") : painted(red, "MISSED"),
                        judgement.line()));
    }
    for (const auto& [place, crash] : results.metrics.crashes) {
        text += '\n';
        for (const std::string& line : crash_lines(place, crash)) text += "  " + line + '\n';
    }
    std::string name(verdict.name());
    for (char& c : name) c = static_cast<char>(std::toupper(c));
    text += '\n' + painted(verdict.kind == Verdict::Kind::passed   ? green
                           : verdict.kind == Verdict::Kind::failed ? red
                                                                   : yellow,
                           name);
    for (const std::string& reason : verdict.reasons)
        text += (verdict.reasons.size() == 1 ? ": " : "\n  ") + printable(reason);
    return text + '\n';
}

}  // namespace joist::load
