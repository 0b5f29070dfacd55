#include "tools/load/settings/load_profile.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace joist::load {
namespace {

// 0.1/s for 30 s is three arrivals, though the product is a little over.
constexpr double rounding_slack = 1e-6;

}  // namespace

LoadProfile::LoadProfile(double first_level, std::span<const Ramp> ramps)
    : points_{{0, first_level, 0, 0}} {
    for (const Ramp& ramp : ramps) {
        Point& last = points_.back();
        const double length = Seconds(ramp.length).count();
        if (length > 0) last.slope = (ramp.level - last.level) / length;
        points_.push_back({last.time + length, ramp.level, 0,
                           last.area + (last.level + ramp.level) / 2 * length});
    }
}

const LoadProfile::Point& LoadProfile::point_before(double time) const {
    return *std::prev(std::ranges::upper_bound(points_, std::max(time, 0.0), {}, &Point::time));
}

double LoadProfile::level_at(Seconds time) const {
    const Point& point = point_before(time.count());
    return point.level + point.slope * (time.count() - point.time);
}

double LoadProfile::peak() const { return std::ranges::max(points_, {}, &Point::level).level; }

double LoadProfile::area_at(double time) const {
    const Point& point = point_before(time);
    const double since = time - point.time;
    return point.area + (point.level + point.slope * since / 2) * since;
}

std::uint64_t LoadProfile::arrivals_by(Seconds time) const {
    // Where the rate is zero, the next arrival waits for it to rise.
    if (time.count() < 0 || level_at(time) <= 0) return arrivals_before(time);
    return static_cast<std::uint64_t>(area_at(time.count())) + 1;
}

std::uint64_t LoadProfile::arrivals_before(Seconds time) const {
    if (time.count() <= 0) return 0;
    return static_cast<std::uint64_t>(
        std::max(std::ceil(area_at(time.count()) - rounding_slack), 0.0));
}

Seconds LoadProfile::time_of(std::uint64_t arrival) const {
    const auto area = static_cast<double>(arrival);
    const Point& point = *std::prev(std::ranges::upper_bound(points_, area, {}, &Point::area));
    if (point.level <= 0 && point.slope <= 0)
        return Seconds(std::numeric_limits<double>::infinity());
    const double left = area - point.area;
    if (left == 0) return Seconds(point.time);
    const double level =
        std::sqrt(std::max(point.level * point.level + 2 * point.slope * left, 0.0));
    return Seconds(point.time + 2 * left / (point.level + level));
}

}  // namespace joist::load
