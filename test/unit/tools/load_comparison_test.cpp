// Judges runs of simulated servers, whose noise is known and the same each time.
#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>
#include <random>

#include "test/support/catch.hpp"
#include "tools/load/comparison/comparison.hpp"
#include "tools/load/metrics/metrics_buffer.hpp"
#include "tools/load/search/find_max.hpp"
#include "tools/load/search/rate_search.hpp"

namespace joist::load {
namespace {

// Gives the seconds that a request takes if it begins at that second, or less than zero to fail it.
using SimulatedServer = std::function<double(double began, double usual)>;

double as_usual(double /*began*/, double usual) { return usual; }

// Each request takes about 20 ms. Each second is also slower or quicker as a whole, and much like
// the one before it.
Results simulated_run(std::uint64_t seed, int seconds, const SimulatedServer& server) {
    constexpr int rate = 100;
    std::mt19937_64 random(seed);
    const auto normal = [&random] {
        const double radius = std::sqrt(-2 * std::log1p(-0x1p-64 * static_cast<double>(random())));
        return radius * std::cos(2 * std::numbers::pi * 0x1p-64 * static_cast<double>(random()));
    };
    MetricsBuffer buffer;
    double mood = 0.08 * normal();
    for (int i = 0; i < seconds * rate; ++i) {
        if (i % rate == 0) mood = 0.6 * mood + 0.06 * normal();
        const double began = static_cast<double>(i) / rate;
        const double took = server(began, 0.02 * std::exp(mood + 0.3 * normal()));
        buffer.add({.step = "page",
                    .began = std::chrono::round<Duration>(Seconds(began)),
                    .ended = std::chrono::round<Duration>(Seconds(began + std::max(took, 0.0))),
                    .status = took < 0 ? 503 : 200,
                    .has_wrong_status = took < 0});
    }
    Results results;
    buffer.add_to(results.metrics);
    results.metrics.sending = std::chrono::seconds(seconds);
    return results;
}

// Of twenty pairs of runs.
int times_worse(int seconds, const SimulatedServer& before, const SimulatedServer& after) {
    int count = 0;
    for (std::uint64_t seed = 0; seed < 40; seed += 2) {
        const Results old_run = simulated_run(seed, seconds, before);
        const Results new_run = simulated_run(seed + 1, seconds, after);
        if (Comparison(old_run, new_run, default_tolerance).has(Difference::Outcome::worse))
            ++count;
    }
    return count;
}

SimulatedServer pausing_at(double start) {
    return [start](double began, double usual) {
        return began >= start && began < start + 1 ? start + 1 - began + usual : usual;
    };
}

TEST_CASE("two runs of one server are not called different") {
    for (const int seconds : {1, 3, 12}) CHECK(times_worse(seconds, as_usual, as_usual) == 0);
    CHECK(times_worse(12, as_usual, pausing_at(3.5)) == 0);
    const auto failing_for = [](double length) {
        return [length](double began, double usual) {
            return began >= 4 && began < 4 + length ? -1 : usual;
        };
    };
    CHECK(times_worse(12, failing_for(0.4), failing_for(0.9)) == 0);
}

TEST_CASE("a regression is caught") {
    const auto slower = [](double ratio) {
        return [ratio](double, double usual) { return ratio * usual; };
    };
    CHECK(times_worse(3, as_usual, slower(2.5)) == 20);
    CHECK(times_worse(24, as_usual, slower(1.5)) >= 19);
    const auto in_the_tail = [](double, double usual) {
        return usual > 0.035 ? 10 * usual : usual;
    };
    CHECK(times_worse(24, as_usual, in_the_tail) >= 19);
    const auto giving_way = [](double began, double usual) {
        return began < 6 ? usual : 9 * usual;
    };
    CHECK(times_worse(12, as_usual, giving_way) == 20);
    const auto dying = [](double began, double usual) { return began < 10 ? usual : -1; };
    CHECK(times_worse(12, as_usual, dying) == 20);
}

TEST_CASE("a queue that grows is a backlog, and a pause or a slow server is none") {
    const auto has_backlog = [](const SimulatedServer& server) {
        return find_backlog(simulated_run(1, 10, server).metrics).has_value();
    };
    CHECK(has_backlog([](double began, double usual) { return usual + 0.05 * began; }));
    CHECK(!has_backlog([](double, double usual) { return 50 * usual; }));
    CHECK(!has_backlog(pausing_at(8)));
}

TEST_CASE("a search ends just under the capacity, whatever its probes say") {
    const RateSearch search{.first_rate = 10, .length = std::chrono::seconds(10)};
    for (const double capacity : {1.5, 10.0, 333.0, 81'000.0}) {
        for (const double flattery : {0.1, 1.0, 5.0}) {
            Trials trials;
            while (std::optional<Trial> trial = search.next(trials)) {
                if (trial->rate > capacity * (trial->is_probe ? flattery : 1))
                    trial->outcome = Trial::Outcome::failed;
                trials.push_back(*trial);
                REQUIRE(trials.size() < 30);
            }
            REQUIRE(trials.highest_held() != nullptr);
            CHECK(trials.highest_held()->rate <= capacity);
            CHECK(trials.highest_held()->rate * RateSearch::precision >= capacity);
        }
    }
}

TEST_CASE("the series of a step stays short, and loses no request") {
    StepSeries series;
    StepSeries other;
    SecondStats one;
    one.requests = 1;
    for (std::uint64_t second = 0; second < 1000; ++second) series.add(second, one);
    other.add(3, one);
    other.merge(series, 100);
    CHECK(other.intervals.size() <= StepSeries::most_intervals);
    std::uint64_t requests = 0;
    for (const auto& [number, interval] : other.intervals) requests += interval.requests;
    CHECK(requests == 1001);
}

}  // namespace
}  // namespace joist::load
