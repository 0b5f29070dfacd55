#include "sched/balancing/migration_plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "test/support/catch.hpp"

namespace joist {
namespace {

constexpr std::size_t normal_index = index_of(Priority::normal);

std::vector<Load> with_longest(std::initializer_list<std::size_t> lengths) {
    std::vector<Load> loads;
    for (const std::size_t length : lengths) {
        Load& load = loads.emplace_back(Load{.busy = 1});
        load.longest[normal_index] = length;
        load.runs[normal_index] = 1;
    }
    return loads;
}

// Schedulers count from 1 here. `>` is an emigration, `<` an immigration, and `!` an evacuation.
std::string paths_of(const std::vector<SchedulerPaths>& plan,
                     Priority priority = Priority::normal) {
    std::vector<std::string> words;
    for (std::size_t i = 0; i < plan.size(); ++i) {
        const Paths& paths = plan[i][index_of(priority)];
        for (const auto& [sign, path] :
             {std::pair('>', paths.emigration), std::pair('<', paths.immigration)}) {
            if (path)
                words.push_back(fmt::format("{}{}{}{}", i + 1, sign, path->other + 1,
                                            path->evacuates ? "!" : ""));
        }
    }
    return fmt::format("{}", fmt::join(words, " "));
}

TEST_CASE("the longest queue is paired with the shortest, moving inward") {
    const auto plan = plan_migration(with_longest({3, 5, 0, 2}), 4);
    CHECK(plan[0][normal_index].average == 2.5);
    CHECK(paths_of(plan) == "1>4 2>3 3<2 4<1");
    CHECK(paths_of(plan, Priority::high).empty());
    CHECK(paths_of(plan_migration(with_longest({4, 4, 4}), 3)).empty());
}

TEST_CASE("the side that runs out first starts again") {
    CHECK(paths_of(plan_migration(with_longest({0, 12, 1, 2}), 4)) == "1<2 2>1 3<2 4<2");
    CHECK(paths_of(plan_migration(with_longest({9, 0, 10, 11}), 4)) == "1>2 2<4 3>2 4>2");
}

TEST_CASE("a path is taken only while the source is above the average and the target below") {
    const Paths paths{.emigration = {}, .immigration = {}, .average = 2.5};
    CHECK(paths.is_unbalanced(3, 2));
    CHECK_FALSE(paths.is_unbalanced(2, 0));
    CHECK_FALSE(paths.is_unbalanced(9, 3));
}

TEST_CASE("schedulers that are not in use are evacuated, and left out of the average") {
    const auto plan = plan_migration(with_longest({2, 2, 50, 0}), 2);
    CHECK(plan[0][normal_index].average == 2);
    for (const Priority priority : {Priority::max, Priority::normal, Priority::port})
        CHECK(paths_of(plan, priority) == "3>1! 4>2!");
}

TEST_CASE("a priority that makes no progress on a full scheduler is evacuated") {
    std::vector<Load> loads = with_longest({1, 1});
    loads[0].runs = {0, 9, 0, 0, 0};
    const auto plan = plan_migration(loads, 2);
    CHECK(paths_of(plan) == "1>2! 2<1!");
    CHECK(paths_of(plan, Priority::low) == "1>2! 2<1!");
    CHECK(paths_of(plan, Priority::high).empty());

    loads[1].runs = loads[0].runs;
    CHECK(paths_of(plan_migration(loads, 2)).empty());
    loads = with_longest({1, 1});
    loads[0] = {.busy = 0.5, .longest = loads[0].longest, .runs = {0, 9, 0, 0, 0}};
    CHECK(paths_of(plan_migration(loads, 2)).empty());
}

TEST_CASE("load is packed onto as few schedulers as can carry it") {
    const auto needed = [](double each, std::size_t online) {
        return schedulers_needed(std::vector(4, Load{.busy = each}), online);
    };
    CHECK(needed(0, 4) == 1);
    CHECK(needed(0.2, 4) == 1);
    CHECK(needed(0.25, 4) == 2);
    CHECK(needed(1, 4) == 4);
    CHECK(needed(1, 3) == 3);
}

}  // namespace
}  // namespace joist
