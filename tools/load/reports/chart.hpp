// A line chart over the time of a run, as SVG for a page that styles it. Any thread may use this.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace joist::load {

struct Series {
    std::string name;
    std::string colour;                         // a CSS class
    std::vector<std::optional<double>> values;  // a gap where there is none
};

// Each value stands for `seconds_each`. Nothing that is passed is escaped.
std::string chart(std::string_view title, std::span<const Series> lines, double seconds_each,
                  const std::function<std::string(double)>& show);

}  // namespace joist::load
