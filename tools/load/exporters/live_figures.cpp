#include "tools/load/exporters/live_figures.hpp"

#include <algorithm>

#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

Family& family_in(LiveFigures& figures, std::string_view name, const Family& blank) {
    return figures.families.try_emplace(name, blank).first->second;
}

Family::Labels with_label(Family::Labels labels, std::string_view name, std::string_view value) {
    labels.emplace_back(name, printable(value));
    return labels;
}

// The successes are there from the start, so that a rate can be taken of their first ones.
void add_endings(Family& family, const Family::Labels& labels, const Times& times) {
    for (std::size_t i = 0; i < times.by_ending.size(); ++i) {
        if (Ending(i) == Ending::succeeded || !times.by_ending[i].empty())
            family.add(with_label(labels, "outcome", times.ending_names[i]), times.by_ending[i]);
    }
}

// The users at work in the last whole second.
std::uint64_t users_at(const Metrics& metrics, Duration now) {
    const auto second = metrics.seconds.find(std::max<std::uint64_t>(second_of(now), 1) - 1);
    return second != metrics.seconds.end() ? second->second.users : 0;
}

}  // namespace

void Family::add(Labels labels, std::uint64_t count) {
    Point& point = points[std::move(labels)];
    point.count = kind == Kind::gauge ? count : point.count + count;
}

// A time within 1% below a bound may be counted above it, and none is ever counted too low.
void Family::add(Labels labels, const Histogram& times) {
    Point& point = points[std::move(labels)];
    point.count += times.count;
    point.sum += times.sum / 1e9;
    std::size_t own = 0;
    for (std::size_t bucket = times.first_bucket; bucket < times.end_bucket(); ++bucket) {
        if (times.count_in(bucket) == 0) continue;
        const double highest = Seconds(times.highest_in(bucket)).count();
        while (own < bucket_bounds.size() && highest > bucket_bounds[own]) ++own;
        point.buckets[own] += times.count_in(bucket);
    }
}

void LiveFigures::add(const Metrics& metrics, Duration now) {
    using Unit = Family::Unit;
    const auto counter = [this](const char* name, const char* help,
                                Unit unit = Unit::none) -> Family& {
        return family_in(*this, name, {Family::Kind::counter, unit, help});
    };
    const auto histogram = [this](const char* name, const char* help) -> Family& {
        return family_in(*this, name, {Family::Kind::histogram, Unit::seconds, help});
    };
    const StepStats& total = metrics.total;
    counter("requests", "Requests that have ended.").add({}, total.requests);
    counter("requests.failed", "Requests that have failed.").add({}, total.failed);
    add_endings(histogram("latency", "From when a request was due until it ended."), {},
                total.latency);
    counter("iterations", "Iterations that ran to their end.").add({}, metrics.iterations);
    counter("dropped", "Arrivals that found no free user.").add({}, metrics.dropped);
    counter("connections", "Connections that were opened.").add({}, metrics.connections);
    counter("sent", "What was sent to servers.", Unit::bytes).add({}, metrics.bytes_sent);
    counter("received", "What servers sent.", Unit::bytes).add({}, metrics.bytes_received);
    std::uint64_t crashes = 0;
    for (const auto& [place, crash] : metrics.crashes) crashes += crash.count;
    counter("crashes", "Crashes of the script.").add({}, crashes);
    family_in(*this, "users", {Family::Kind::gauge, Unit::none, "The most users at work at once."})
        .add({}, users_at(metrics, now));
    histogram("lag", "How late the generator woke a process of its own.").add({}, metrics.lag);

    for (const auto& [name, stats] : metrics.steps) {
        const Family::Labels step = with_label({}, "step", name);
        counter("step.requests", "The requests of a step or a group.").add(step, stats.requests);
        counter("step.requests.failed", "Those of them that failed.").add(step, stats.failed);
        add_endings(histogram("step.latency", "The latency of a step or a group."), step,
                    stats.latency);
        for (const auto& [status, count] : stats.status) {
            counter("step.replies", "Replies, by their status.")
                .add(with_label(step, "status", std::to_string(status)), count);
        }
        for (const auto& [cause, alike] : stats.failures) {
            counter("step.failures", "Failures, by their cause.")
                .add(with_label(step, "cause", cause), alike.count);
        }
        for (std::size_t i = 0; i < phase_names.size(); ++i) {
            if (stats.phases[i].successes().empty()) continue;
            histogram("step.phase", "The phases of the requests that succeeded.")
                .add(with_label(step, "phase", phase_names[i]), stats.phases[i].successes());
        }
    }
    for (const auto& [name, check] : metrics.checks) {
        Family& checks = counter("checks", "The script's checks.");
        const Family::Labels labels = with_label({}, "check", name);
        checks.add(with_label(labels, "outcome", "passed"), check.passed);
        checks.add(with_label(labels, "outcome", "failed"), check.failed);
    }
    for (const auto& [name, count] : metrics.custom_counters)
        counter("counter", "The script's own counters.").add(with_label({}, "name", name), count);
    for (const auto& [name, times] : metrics.custom_timers)
        histogram("timer", "The script's own timers.").add(with_label({}, "name", name), times);
}

}  // namespace joist::load
