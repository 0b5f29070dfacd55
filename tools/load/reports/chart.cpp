#include "tools/load/reports/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace joist::load {
namespace {

constexpr double width = 520;
constexpr double height = 220;
constexpr double left = 74;
constexpr double right = width - 14;
constexpr double top = 10;
constexpr double bottom = height - 26;
constexpr std::size_t most_dots = 60;

// 1, 2 or 5 times a power of ten, such that about four of them reach `range`.
double round_step(double range) {
    const double power = std::pow(10, std::floor(std::log10(range / 4)));
    for (const double factor : {1, 2, 5}) {
        if (factor * power * 5 >= range) return factor * power;
    }
    return 10 * power;
}

std::string time_axis(double seconds) {
    const double unit = seconds > 7200 ? 3600 : seconds > 240 ? 60 : 1;
    const char* suffix = seconds > 7200 ? "h" : seconds > 240 ? "min" : "s";
    const double step = std::max(round_step(seconds / unit), 1.0);
    std::string svg;
    for (int i = 0; i * step * unit <= seconds; ++i) {
        svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{} {}</text>)",
                           left + (right - left) * i * step * unit / seconds, bottom + 18, i * step,
                           suffix);
    }
    return svg;
}

}  // namespace

std::string chart(std::string_view title, std::span<const Series> lines, double seconds_each,
                  const std::function<std::string(double)>& show) {
    const std::size_t count = std::max<std::size_t>(lines.front().values.size(), 1);
    double highest = 0;
    std::string html = fmt::format("<figure><figcaption><b>{}</b>", title);
    for (const Series& line : lines) {
        if (lines.size() > 1)
            html += fmt::format(R"(<span class="key {}">{}</span>)", line.colour, line.name);
        for (const std::optional<double>& value : line.values)
            highest = std::max(highest, value.value_or(0));
    }
    const double step = highest > 0 ? round_step(highest) : 1;
    const double steps = std::max(std::ceil(highest / step), 1.0);
    const auto y_of = [&](double value) { return bottom - (bottom - top) * value / step / steps; };
    html += fmt::format(R"(</figcaption><svg viewBox="0 0 {} {}" role="img" aria-label="{}">)",
                        width, height, title);
    for (int i = 0; i <= steps; ++i) {
        html += fmt::format(R"(<path class="grid" d="M{0} {1:.1f}H{2}"/>)"
                            R"(<text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4}</text>)",
                            left, y_of(i * step), right, left - 8, i == 0 ? "0" : show(i * step));
    }
    html += time_axis(static_cast<double>(count) * seconds_each);
    for (const Series& line : lines) {
        std::string path;
        std::string dots;
        for (std::size_t i = 0; i < line.values.size(); ++i) {
            if (!line.values[i]) continue;
            const auto at = static_cast<double>(i);
            const double x = left + (right - left) * (at + 0.5) / static_cast<double>(count);
            const double y = y_of(*line.values[i]);
            path += fmt::format(i > 0 && line.values[i - 1] ? fmt::runtime("L{:.1f} {:.1f}")
                                                            : fmt::runtime("M{:.1f} {:.1f}h0"),
                                x, y);
            if (count > most_dots) continue;
            dots += fmt::format(
                R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5"><title>{} at {} s: {}</title></circle>)",
                x, y, line.name, at * seconds_each, show(*line.values[i]));
        }
        html += fmt::format(R"(<g class="line {}"><path d="{}"/>{}</g>)", line.colour, path, dots);
    }
    return html + "</svg></figure>\n";
}

}  // namespace joist::load
