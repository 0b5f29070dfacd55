#include "tools/load/reports/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tools/text/escaping.hpp"
#include "tools/text/quantities.hpp"

namespace joist::load {
namespace {

// The picture is 100 by 100, and the page stretches it.
constexpr double side = 100;
// So that a bar for a few requests among millions can still be seen.
constexpr double lowest_bar = 1.2;
constexpr std::size_t most_dots_on_lines = 30;

// 1, 2 or 5 times a power of ten, such that at most four of them reach `range`.
double round_step(double range) {
    const double power = std::pow(10, std::floor(std::log10(range / 4)));
    for (const double factor : {1, 2, 5}) {
        if (factor * power * 4 >= range) return factor * power;
    }
    return 10 * power;
}

// An axis has round numbers, so `20.0 ms` is shortened to `20 ms`.
std::string without_idle_zeros(std::string text) {
    const std::size_t point = text.find('.');
    if (point == text.npos) return text;
    const std::size_t end = std::min(text.find_first_not_of("0123456789", point + 1), text.size());
    const std::size_t last = text.find_last_not_of('0', end - 1);
    const std::size_t cut = last == point ? point : last + 1;
    return text.erase(cut, end - cut);
}

std::string drawn(const Chart& chart, const Series& series, double top) {
    std::string line;
    std::string dots;
    std::string bars;
    const double width = side * 0.9 / static_cast<double>(chart.points.size());
    const auto has_value = [&series](std::size_t i) {
        return i < series.values.size() && series.values[i];
    };
    for (std::size_t i = 0; i < chart.points.size(); ++i) {
        if (!has_value(i)) continue;
        const double x = side * chart.points[i].place;
        const double height = side * *series.values[i] / top;
        if (chart.shape == Chart::Shape::bars) {
            bars += fmt::format("M{:.2f} {}v-{:.1f}h{:.2f}V{}z", x - width / 2, side,
                                std::max(height, lowest_bar), width, side);
            continue;
        }
        const std::string place = fmt::format("{:.2f} {:.1f}", x, side - height);
        if (chart.shape == Chart::Shape::lines) line.append(has_value(i - 1) ? "L" : "M") += place;
        if (chart.shape == Chart::Shape::dots || chart.points.size() <= most_dots_on_lines ||
            (!has_value(i - 1) && !has_value(i + 1)))
            dots.append("M").append(place) += "h.01";
    }
    const auto path = [&series](const char* kind, const std::string& steps) {
        return steps.empty()
                   ? std::string()
                   : fmt::format(R"(<path class="{} {}" d="{}"/>)", kind, series.colour, steps);
    };
    return path("line", line) + path("dots", dots) + path("bars", bars);
}

// What page.js reads.
std::string points_for_script(const Chart& chart) {
    std::string text;
    for (std::size_t i = 0; i < chart.points.size(); ++i) {
        text += fmt::format("{}{:.2f}\t{}", i == 0 ? "" : "\n", side * chart.points[i].place,
                            markup_text(chart.points[i].text));
        for (const Series& series : chart.series) {
            text += '\t';
            if (series.values[i]) text += show_quantity(*series.values[i], chart.quantity);
        }
    }
    return text;
}

}  // namespace

std::string show_quantity(double value, Quantity quantity) {
    constexpr double highest_shown = 4e9;  // which fits a Duration, as seconds
    value = std::min(value, highest_shown);
    switch (quantity) {
    case Quantity::rate: return show_rate(value);
    case Quantity::seconds: return show_duration(std::chrono::round<Duration>(Seconds(value)));
    case Quantity::share: return show_share(value);
    case Quantity::count: break;
    }
    return show_count(static_cast<std::uint64_t>(std::llround(value)));
}

LinearAxis::LinearAxis(double highest, Quantity quantity) {
    const double least_step = quantity == Quantity::count ? 1 : 1e-6;
    const double step = highest > 0 ? std::max(round_step(highest), least_step) : 1;
    const int steps = std::max(static_cast<int>(std::ceil(highest / step)), 1);
    end = step * steps;
    for (int i = 0; i <= steps; ++i) {
        marks.push_back({static_cast<double>(i) / steps,
                         i == 0 ? "0" : without_idle_zeros(show_quantity(i * step, quantity))});
    }
}

std::string Chart::html() const {
    std::optional<double> highest;
    for (const Series& one : series) {
        for (const std::optional<double>& value : one.values) highest = std::max(highest, value);
    }
    if (!highest) return "";
    const LinearAxis axis(*highest, quantity);
    std::string text = fmt::format(R"(<figure data-points="{}"><figcaption><b>{}</b>)",
                                   points_for_script(*this), markup_text(title));
    for (const Series& one : series)
        text += fmt::format(R"(<span class="key {}">{}</span>)", one.colour, markup_text(one.name));
    text += fmt::format(R"(</figcaption><div class="plot"><svg viewBox="0 0 {0} {0}" )"
                        R"(preserveAspectRatio="none" role="img" aria-label="{1}">)"
                        R"(<path class="grid" d=")",
                        side, markup_text(title));
    for (const Mark& mark : axis.marks)
        text += fmt::format("M0 {:.1f}H{}", side - side * mark.place, side);
    for (const Mark& tick : ticks) text += fmt::format("M{:.1f} 0V{}", side * tick.place, side);
    text += R"("/>)";
    for (const Series& one : series) text += drawn(*this, one, axis.end);
    text += "</svg>";
    for (const Mark& mark : axis.marks) {
        text += fmt::format(R"(<span class="y" style="bottom:{:.1f}%">{}</span>)",
                            side * mark.place, mark.text);
    }
    for (const Mark& tick : ticks) {
        text += fmt::format(R"(<span class="x" style="left:{:.1f}%">{}</span>)", side * tick.place,
                            markup_text(tick.text, true));
    }
    return text + "</div></figure>\n";
}

}  // namespace joist::load
