// How a load changes with time: users, or arrivals a second, along straight lines. After the last
// of them the level holds. Any thread may read one.
#pragma once

#include <span>

#include "tools/load/settings/settings.hpp"

namespace joist::load {

class Profile {
public:
    Profile(double first_level, std::span<const Ramp> ramps);

    double level_at(Seconds time) const;
    double peak() const;
    Seconds length() const { return Seconds(points_.back().time); }

    // Arrivals are numbered from 0. These count those that are due by that time, and before it.
    std::uint64_t arrivals_by(Seconds time) const;
    std::uint64_t arrivals_before(Seconds time) const;
    // Infinity for one that never comes.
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

// One of several machines that share a load. It takes every `count`th user, arrival and row.
struct Shard {
    // `I/N`, where I is counted from 0 or from 1: N/N is 0/N. Throws std::runtime_error.
    static Shard parse(std::string_view text);

    std::uint64_t share_of(std::uint64_t all) const { return (all + count - 1 - index) / count; }
    std::uint64_t among_all(std::uint64_t own) const { return own * count + index; }

    std::uint64_t index = 0;
    std::uint64_t count = 1;
};

}  // namespace joist::load
