#include <rapidcheck.h>

#include <algorithm>
#include <array>
#include <utility>

#include "test/support/catch.hpp"
#include "tools/load/metrics/times.hpp"
#include "tools/load/settings/load_profile.hpp"
#include "tools/load/settings/shard.hpp"

namespace joist::load {

TEST_CASE("percentiles of merged histograms are never low, and high by under 1%") {
    CHECK(rc::check([] {
        const auto count = *rc::gen::inRange<std::size_t>(1, 500);
        std::array<Histogram, 3> parts;
        std::vector<std::int64_t> times;
        for (std::size_t i = 0; i < count; ++i) {
            const int bits = *rc::gen::inRange(1, 50);
            times.push_back(*rc::gen::inRange<std::int64_t>(0, std::int64_t{1} << bits));
            parts[i % parts.size()].add(Duration(times.back()));
        }
        Histogram all;
        for (const Histogram& part : parts) all.merge(part);
        std::ranges::sort(times);
        for (const std::size_t per_mille : {1U, 500U, 900U, 990U, 999U, 1000U}) {
            const std::int64_t exact = times[(count * per_mille + 999) / 1000 - 1];
            const std::int64_t given = all.percentile(static_cast<double>(per_mille) / 10).count();
            RC_ASSERT(given >= exact);
            RC_ASSERT(given <= exact + exact / 100);
        }
    }));
}

TEST_CASE("no failure lowers a percentile or the mean") {
    CHECK(rc::check([] {
        const auto time = [] { return Duration(*rc::gen::inRange<std::int64_t>(0, 250)); };
        const double percent = *rc::gen::element(1.0, 50.0, 90.0, 99.0, 100.0);
        Times times;
        for (int i = *rc::gen::inRange(1, 20); i > 0; --i) times[Ending::succeeded].add(time());
        RC_ASSERT(times.percentile(percent) == times.successes().percentile(percent));
        for (int i = 0; i < 50; ++i) {
            const Times before = times;
            times[*rc::gen::element(Ending::failed, Ending::timed_out, Ending::broken_off)].add(
                time());
            RC_ASSERT(times.percentile(percent).count() >= before.percentile(percent).count());
            RC_ASSERT(times.mean().count() >= before.mean().count());
        }
    }));
}

TEST_CASE("arrivals come in order, and the counts agree with their times") {
    CHECK(rc::check([] {
        const auto level = [] { return *rc::gen::element(0.0, 0.5, 7.0, 100.0); };
        std::vector<Ramp> ramps(*rc::gen::inRange<std::size_t>(0, 5));
        for (Ramp& ramp : ramps)
            ramp = {std::chrono::seconds(*rc::gen::inRange(0, 4)), level(), true};
        const LoadProfile profile(level(), ramps);
        const Seconds end = profile.length() + Seconds(1);
        const Seconds moment(1e-4);
        Seconds last{};
        for (std::uint64_t arrival = 0; arrival < profile.arrivals_before(end); ++arrival) {
            const Seconds time = profile.time_of(arrival);
            RC_ASSERT(time.count() >= std::exchange(last, time).count());
            RC_ASSERT(time.count() < end.count());
            RC_ASSERT(profile.arrivals_by(time + moment) == arrival + 1);
            RC_ASSERT(profile.arrivals_by(time - moment) <= arrival);
        }
    }));
}

TEST_CASE("shards take every item once") {
    for (const std::uint64_t all : {0U, 1U, 7U, 9U}) {
        std::vector<std::uint64_t> taken;
        for (const char* text : {"1/3", "2/3", "3/3"}) {
            const Shard shard = Shard::parse(text);
            for (std::uint64_t own = 0; own < shard.share_of(all); ++own)
                taken.push_back(shard.among_all(own));
        }
        std::ranges::sort(taken);
        REQUIRE(taken.size() == all);
        for (std::uint64_t i = 0; i < all; ++i) CHECK(taken[i] == i);
    }
}

}  // namespace joist::load
