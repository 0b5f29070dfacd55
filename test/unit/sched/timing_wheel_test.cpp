#include "sched/timers/timing_wheel.hpp"

#include <map>
#include <random>

#include "test/support/catch.hpp"

namespace joist {
namespace {

using namespace std::chrono_literals;

constexpr Duration tick = 16384ns;

Timer timer_at(Instant deadline) { return {deadline, Term::nil()}; }

TEST_CASE("a timer fires neither early nor more than a tick late, at any duration") {
    std::mt19937_64 random(GENERATE(1, 2, 3));
    // Spread evenly over the powers of two, from a nanosecond to a year.
    const auto any_duration = [&] { return Duration(random() >> (9 + random() % 55)); };
    Instant now{any_duration()};
    TimingWheel wheel(now);
    std::map<TimingWheel::Handle, Instant> running;
    std::size_t fired = 0;

    for (int step = 0; step < 4000; ++step) {
        const Instant deadline = now + any_duration();
        running.emplace(wheel.start(timer_at(deadline)), deadline);
        if (random() % 4 == 0) {
            const auto victim =
                std::next(running.begin(), static_cast<long>(random() % running.size()));
            REQUIRE(wheel.remove(victim->first).deadline == victim->second);
            REQUIRE(wheel.find(victim->first) == nullptr);
            running.erase(victim);
        }
        now = random() % 2 == 0 ? std::max(now, wheel.next_deadline().value_or(now))
                                : now + any_duration() / 4096;
        Instant latest{};
        while (const std::optional<TimingWheel::Handle> due = wheel.next_due(now)) {
            const Instant was_due = wheel.remove(*due).deadline;
            REQUIRE(was_due <= now);
            REQUIRE(was_due + tick > latest);
            REQUIRE(running.erase(*due) == 1);
            latest = std::max(latest, was_due);
            ++fired;
        }
        REQUIRE(wheel.size() == running.size());
        if (running.empty()) continue;
        const Instant soonest =
            std::ranges::min_element(running, {}, [](auto& t) { return t.second; })->second;
        REQUIRE(soonest + tick > now);
        REQUIRE(wheel.next_deadline() < soonest + tick);
        REQUIRE(wheel.next_deadline() > now);
    }
    CHECK(fired > 1000);
}

TEST_CASE("timers with one deadline fire in the order in which they were started") {
    TimingWheel wheel(Instant{});
    const Instant deadline = Instant{} + 1h;
    std::vector<TimingWheel::Handle> started;
    for (const Duration elapsed : {0s, 1s, 3599s}) {
        CHECK_FALSE(wheel.next_due(Instant{} + elapsed));
        started.push_back(wheel.start(timer_at(deadline)));
    }
    for (const TimingWheel::Handle handle : started) {
        REQUIRE(wheel.next_due(deadline + tick) == handle);
        wheel.remove(handle);
    }
}

TEST_CASE("shrinking keeps the running timers, and no old handle names a later one") {
    TimingWheel wheel({});
    std::vector<TimingWheel::Handle> handles;
    while (handles.size() < 10000) handles.push_back(wheel.start(timer_at(Instant(1s))));
    const TimingWheel::Handle kept = handles[100];
    std::erase(handles, kept);
    for (const TimingWheel::Handle handle : handles) wheel.remove(handle);
    wheel.shrink();
    while (wheel.size() < 10000) wheel.start(timer_at(Instant(2s)));
    CHECK(std::ranges::none_of(handles, [&](auto handle) { return wheel.find(handle); }));
    CHECK(wheel.next_due(Instant(1500ms)) == kept);
}

TEST_CASE("the handle of a timer that is gone does not name the next one in its place") {
    TimingWheel wheel(Instant{});
    const TimingWheel::Handle first = wheel.start(timer_at(Instant{} + 1s));
    wheel.remove(first);
    const TimingWheel::Handle second = wheel.start(timer_at(Instant{} + 1s));
    CHECK(wheel.find(first) == nullptr);
    CHECK(wheel.find(second) != nullptr);
    CHECK(wheel.find(0) == nullptr);
}

}  // namespace
}  // namespace joist
