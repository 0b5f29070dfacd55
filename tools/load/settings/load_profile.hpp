// How a load changes with time: users, or arrivals a second, as a series of linear ramps. After the
// last ramp the level stays as it is. Any thread may read one.
#pragma once

#include <span>

#include "tools/load/settings/settings.hpp"

namespace joist::load {

class LoadProfile {
public:
    LoadProfile(double first_level, std::span<const Ramp> ramps);

    double level_at(Seconds time) const;
    double peak() const;
    Seconds length() const { return Seconds(points_.back().time); }

    // Arrivals are numbered from 0. These count those that are due by that time, and before it.
    std::uint64_t arrivals_by(Seconds time) const;
    std::uint64_t arrivals_before(Seconds time) const;
    // When that arrival is due, or infinity if it never is.
    Seconds time_of(std::uint64_t arrival) const;

private:
    struct Point {
        double time;
        double level;
        double slope;  // from here on
        double area;   // up to here
    };

    const Point& point_before(double time) const;
    double area_at(double time) const;

    std::vector<Point> points_;
};

}  // namespace joist::load
