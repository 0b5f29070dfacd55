// A chart, as HTML and SVG for a page that styles it (page.hpp). Any thread may use this.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace joist::load {

// What the numbers on an axis are.
enum class Quantity : std::uint8_t { count, rate, seconds, share };

std::string show_quantity(double value, Quantity quantity);

// A label at a place on an axis. Places run from 0 to 1. The text may have several lines.
struct Mark {
    double place;
    std::string text;
};

// An axis from zero to a round number.
struct LinearAxis {
    LinearAxis(double highest, Quantity quantity);

    double end = 1;
    std::vector<Mark> marks;
};

struct Series {
    std::string name;
    const char* colour;                           // a class of the style
    std::vector<std::optional<double>> values{};  // for each point; a gap where there is none
};

struct Chart {
    enum class Shape : std::uint8_t { lines, dots, bars };

    // Gives nothing if there is no value at all.
    std::string html() const;

    std::string title;
    Shape shape = Shape::lines;
    Quantity quantity = Quantity::count;  // of the values
    std::vector<Mark> ticks{};            // along the bottom
    std::vector<Mark> points{};           // with the headings that are shown under the pointer
    std::vector<Series> series{};
};

}  // namespace joist::load
